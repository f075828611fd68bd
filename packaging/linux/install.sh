#!/bin/sh
# Installs Patchbay for one user, in ~/.local or in the folder that PREFIX names.
# Run it again to upgrade.
set -eu

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

[ $# = 0 ] || fail "Usage: [PREFIX=FOLDER] $0"
if [ -n "${PREFIX:-}" ]; then
  bin=${PREFIX%/}/bin share=${PREFIX%/}/share
else
  bin=$HOME/.local/bin share=${XDG_DATA_HOME:-$HOME/.local/share}
fi
for folder in "$bin" "$share"; do
  case $folder in
  *[[:cntrl:]=%\"\`\$\\]*) fail "A menu entry cannot name $folder. Set PREFIX to a folder without = % \" \` \$ or \\." ;;
  /*) ;;
  *) fail "Cannot install in $folder. Set PREFIX to an absolute path." ;;
  esac
done
cd "$(dirname "$0")"
umask 022

# The list names every file and folder that was made, which is all that uninstall.sh removes.
list=$share/patchbay/installed
made=

make_folder() {
  [ ! -d "$1" ] || return 0
  make_folder "$(dirname "$1")"
  mkdir "$1"
  made=$(printf '%s\n%s' "$made" "$1")
}

# put MODE FILE writes its input there. It renames, so a running Patchbay keeps its own program.
put() {
  make_folder "$(dirname "$2")"
  printf '%s\n' "$made" "$2" "$2.new" >>"$list"
  made=
  cat >"$2.new"
  chmod "$1" "$2.new"
  mv -f "$2.new" "$2"
}

put 755 "$share/patchbay/uninstall.sh" <uninstall.sh
for file in bin/*; do
  put 755 "$bin/${file#bin/}" <"$file"
done
find share -type f ! -name '*.desktop' | while read -r file; do
  put 644 "$share/${file#share/}" <"$file"
done
for file in share/applications/*.desktop; do
  # A desktop's PATH often lacks the folder.
  { grep -v '^Exec=' "$file" && printf 'Exec="%s"\n' "$bin/patchbay"; } | put 644 "$share/${file#share/}"
done
LC_ALL=C sort -u -o "$list" "$list"
# Desktops look for new icons when this folder's date changes.
touch "$share/icons/hicolor"

echo "$("$bin/patchbay" version) is installed. Start it from the applications menu, or run patchbay."
if "$bin/patchbay" status >/dev/null 2>&1; then
  echo "The Patchbay that is running stays as it was, until you quit it and start it again."
fi
first=$(command -v patchbay || true)
if [ -z "$first" ]; then
  echo "$bin is not on your PATH. Add it, or run $bin/patchbay."
elif ! cmp -s "$first" "$bin/patchbay"; then
  echo "Another Patchbay comes first on your PATH: $first"
fi
echo "To remove it, run $share/patchbay/uninstall.sh"
