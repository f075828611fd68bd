#!/usr/bin/env bash
# Usage: notices.sh PROGRAM...
# Prints the licence notices of Go and of each module that is linked into the programs.
set -euo pipefail
export LC_ALL=C

# notices TITLE FOLDER
notices() {
  local files file
  files=$(cd "$2" && find . \( -name testdata -o -name cmd \) -prune -o -type f ! -name '*.go' \
    \( -iname 'LICEN[CS]E*' -o -iname 'COPYING*' -o -name 'NOTICE*' -o -name PATENTS \) -print | sort)
  [ -n "$files" ] || { echo "$1 has no licence file in $2, so it cannot be shipped." >&2; exit 1; }
  while read -r file; do
    printf '\n\n======== %s: %s\n\n' "$1" "${file#./}"
    cat "$2/$file"
  done <<<"$files"
}

linked=$(go version -m "$@" | awk '$1 == "dep" { print $2 }' | sort -u)
modules=$(xargs go list -m -f '{{.Path}}@{{.Version}} {{.Dir}}' <<<"$linked")

echo "These programs contain the following works of others, under the terms given here."

# Not every installation of Go keeps its licence in GOROOT.
printf '\nThe runtime and standard library of %s are under the terms of golang.org/x/sys.\n' "$(go env GOVERSION)"

while read -r module folder; do
  notices "$module" "$folder"
done <<<"$modules"
