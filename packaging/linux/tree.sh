# shellcheck shell=bash source=packaging/common.sh
# What the .deb and the tarball share.
. "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

[ "$(go env GOOS)" = linux ] || { echo "This is for Linux. docs/install.md has the other systems." >&2; exit 1; }

# put FILE writes its input there.
put() {
  mkdir -p "$(dirname "$1")"
  cat >"$1"
}

# make_tree FOLDER fills its bin and share, as those of /usr or ~/.local.
make_tree() {
  local bin=$1/bin share=$1/share icon size
  scripts/need.sh cc window-headers
  CGO_ENABLED=0 build "$bin" ./app/cmd/patchbay
  echo "The window's first build compiles OpenGL bindings, which takes some minutes."
  build "$bin" ./app/cmd/patchbay-window

  fill packaging/linux/app.desktop | put "$share/applications/$id.desktop"
  render_icons
  for icon in "$scratch"/icons/*.png; do
    size=$(basename "$icon" .png)
    put "$share/icons/hicolor/${size}x$size/apps/$id.png" <"$icon"
  done
  put "$share/icons/hicolor/scalable/apps/$id.svg" <assets/icon.svg

  "$bin/patchbay" completion bash | put "$share/bash-completion/completions/patchbay"
  "$bin/patchbay" completion zsh | put "$share/zsh/site-functions/_patchbay"
  "$bin/patchbay" completion fish | put "$share/fish/vendor_completions.d/patchbay.fish"

  fill packaging/linux/patchbay.1 | gzip -9n | put "$share/man/man1/patchbay.1.gz"
  add_documents "$share/doc/patchbay" "$bin"/*
}
