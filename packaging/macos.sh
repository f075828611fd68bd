#!/usr/bin/env bash
# Makes the app for macOS, on macOS. It has not yet been run.
# shellcheck source=packaging/common.sh
. "$(dirname "$0")/common.sh"

[ "$(uname)" = Darwin ] || { echo "The app for macOS can be built only on macOS." >&2; exit 1; }
scripts/need.sh cc

app=$scratch/$name.app
contents=$app/Contents
mkdir -p "$contents"/{MacOS,Resources}
fill packaging/macos/Info.plist >"$contents/Info.plist"
oldest=$(plutil -extract LSMinimumSystemVersion raw "$contents/Info.plist")

# Each program looks for the other beside itself, after following links, so a link on the PATH serves.
for program in patchbay patchbay-window; do
  for arch in arm64 amd64; do
    MACOSX_DEPLOYMENT_TARGET=$oldest GOARCH=$arch CGO_ENABLED=1 build "$scratch/$arch" "./app/cmd/$program"
  done
  lipo -create -output "$contents/MacOS/$program" "$scratch"/{arm64,amd64}/"$program"
done

render_icons
cp "$scratch/icons/app.icns" "$contents/Resources"
add_documents "$contents/Resources" "$scratch"/{arm64,amd64}/*

# The signature is ad hoc: it names no publisher, but Apple's processors run nothing without one.
codesign --force --sign - --identifier "$id.window" "$contents/MacOS/patchbay-window"
codesign --force --sign - "$app"
codesign --verify --deep --strict "$app"

archive=$scratch/patchbay-$version-macos-universal.zip
ditto -c -k --keepParent "$app" "$archive"
publish "$archive"
