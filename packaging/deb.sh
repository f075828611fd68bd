#!/usr/bin/env bash
# Makes the package for Debian and Ubuntu.
# shellcheck source=packaging/linux/tree.sh
. "$(dirname "$0")/linux/tree.sh"

# dpkg's tools expect this layout.
debian=$scratch/debian
root=$debian/patchbay
share=$root/usr/share

# Prints the packages of the X libraries that the window loads if they are there.
loaded_libraries() {
  grep -aoE 'libX[[:alnum:]-]+\.so\.[0-9]+' "$root/usr/bin/patchbay-window" | sort -u | grep -vx libX11.so.6 |
    sed 's|^|*/|' | xargs dpkg-query --search | cut -d: -f1 | sort -u | paste -sd,
}

scripts/need.sh dpkg
make_tree "$root/usr"
mv "$share/zsh/site-functions" "$share/zsh/vendor-completions"
ln -s patchbay.1.gz "$share/man/man1/patchbay-window.1.gz"
put "$share/lintian/overrides/patchbay" <packaging/deb/lintian-overrides
fill packaging/deb/copyright | put "$share/doc/patchbay/copyright"

fill packaging/deb/control | put "$debian/control"
put "$debian/changelog" <<END
patchbay ($version) unstable; urgency=medium

  * $name $version.

 -- $(sed -n 's/^Maintainer: //p' "$debian/control") <>  $(date --utc --rfc-email --date "@$SOURCE_DATE_EPOCH")
END
gzip -9n <"$debian/changelog" | put "$share/doc/patchbay/changelog.gz"

loaded=$(loaded_libraries)
(cd "$root" && find usr -type f -print0 | sort -z | xargs -0 md5sum) | put "$root/DEBIAN/md5sums"
(
  cd "$scratch"
  dpkg-shlibdeps "$root/usr/bin/patchbay-window"
  dpkg-gencontrol "-P$root" "-Vloaded:Recommends=$loaded"
)
# Debian before 12 cannot read zstd, which Ubuntu's dpkg would choose.
dpkg-deb --root-owner-group -Zxz -z2 --build "$root" "$scratch" >/dev/null
publish "$scratch"/patchbay_*.deb
