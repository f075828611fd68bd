#!/usr/bin/env bash
# Usage: tarball.sh [install]
# Makes the tarball for Linux, or installs what it would hold.
# shellcheck source=packaging/linux/tree.sh
. "$(dirname "$0")/linux/tree.sh"

folder=patchbay-$version-linux-$(go env GOARCH)
make_tree "$scratch/$folder"
install -m 755 packaging/linux/{install,uninstall}.sh "$scratch/$folder"

if [ "${1:-}" = install ]; then
  "$scratch/$folder/install.sh"
  exit
fi
tar --create --directory "$scratch" --sort=name --mtime="@$SOURCE_DATE_EPOCH" --owner=0 --group=0 --numeric-owner "$folder" |
  gzip -n >"$scratch/$folder.tar.gz"
publish "$scratch/$folder.tar.gz"
