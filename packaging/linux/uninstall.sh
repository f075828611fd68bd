#!/bin/sh
# Removes what install.sh made. The config, logs and secrets stay.
set -eu

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

case $* in
'' | --force) ;;
*) fail "Usage: $0 [--force]" ;;
esac

# The installed copy lies beside its list. Any other looks where install.sh would have written.
list=$(dirname "$0")/installed
if [ ! -e "$list" ]; then
  share=${PREFIX:+$PREFIX/share}
  list=${share:-${XDG_DATA_HOME:-$HOME/.local/share}}/patchbay/installed
fi
[ -e "$list" ] || fail "Nothing to remove: there is no $list. If you installed with PREFIX, set it again."
made=$(LC_ALL=C sort -r "$list")
# A folder on the way may end so too, but is listed first.
program=$(grep '/bin/patchbay$' "$list" | tail -n 1)

if [ -x "$program" ]; then
  # Only the program can give an editor its servers back.
  if [ $# = 0 ]; then
    editors=$("$program" editors --json) ||
      fail "" "Nothing was removed, as editors may still go through Patchbay. Mend that, or give --force."
    # The time of connecting stands until a disconnect, also while the editor's file cannot be read.
    if printf '%s\n' "$editors" | grep -Eq '"state": *"(connected|stale|edited)"|"connectedAt":'; then
      "$program" editors >&2
      fail "" "Nothing was removed, as editors are still connected. Run \`patchbay disconnect EDITOR\` for each," \
        "or give --force to leave their entries as they are."
    fi
  fi
  "$program" quit 2>/dev/null || true # It need not be running.
  for entry in "${XDG_CONFIG_HOME:-$HOME/.config}"/autostart/*.desktop; do
    if grep -qsF "Exec=\"$program\" " "$entry"; then
      rm "$entry"
    fi
  done
fi

rm "$list"
printf '%s\n' "$made" | while IFS= read -r path; do
  if [ -d "$path" ]; then
    rmdir "$path" 2>/dev/null || true # Others may have put files there since.
  elif [ -n "$path" ]; then
    rm -f "$path"
  fi
done
echo "Patchbay is removed. Your config, logs and secrets are kept."
