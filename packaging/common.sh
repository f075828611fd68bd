# shellcheck shell=bash
# What the scripts of all packages share. Sourcing it moves to the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
umask 022
export LC_ALL=C

detail() { sed -n "s/^$1 = \"\(.*\)\"\$/\1/p" FyneApp.toml; }

name=$(detail Name)
id=$(detail ID)
version=$(detail Version)
# Windows and macOS take nothing else.
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+$ ]] || { echo "The Version in FyneApp.toml must be three numbers, such as 1.2.0." >&2; exit 1; }

# Files are dated by the last commit, so that building it again gives the same package.
SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
export SOURCE_DATE_EPOCH

dist=$PWD/dist
scratch=$(mktemp -d)
temporary=("$scratch")
trap 'rm -rf "${temporary[@]}"' EXIT

# build FOLDER PACKAGE [LINKER FLAG]... puts a program without symbols in FOLDER.
# Only the linker's flags differ from `make build`, so what that has compiled is used again.
build() {
  local kept
  kept=bin/package/$(go env GOOS)-$(go env GOARCH)/$(basename "$2")$(go env GOEXE)
  echo "Building $kept"
  go build -ldflags "-s -w ${*:3}" -o "$kept" "$2"
  mkdir -p "$1"
  install -m 755 "$kept" "$1"
}

# fill TEMPLATE prints it with the app's identity in place.
fill() {
  sed -e "s/@NAME@/$name/g" -e "s/@ID@/$id/g" -e "s/@VERSION@/$version/g" -e "s/@VERSION_COMMAS@/${version//./,}/g" "$1"
}

# Leaves app.ico, app.icns and a SIZE.png for each size in $scratch/icons.
render_icons() {
  mkdir "$scratch/icons"
  GOOS='' GOARCH='' CGO_ENABLED=0 go run -C assets ./internal/render "$scratch/icons"
}

# add_documents FOLDER PROGRAM... puts the manual there, and the notices for those programs.
add_documents() {
  mkdir -p "$1"
  cp -R README.md docs "$1"
  chmod -R u=rwX,go=rX "$1"
  packaging/notices.sh "${@:2}" >"$1/THIRD-PARTY-NOTICES.txt"
}

# publish FILE moves a finished package to dist.
publish() {
  mkdir -p "$dist"
  mv "$1" "$dist"
  packaging/checksums.sh
  echo "Made dist/$(basename "$1")"
}
