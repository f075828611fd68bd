#!/usr/bin/env bash
# Usage: zip.sh [FLAG for go test]...
# Runs the tests of the zip in dist under Wine.
set -euo pipefail
cd "$(dirname "$0")/../.."

. e2e/wine/windows.sh
PATCHBAY_DIST=Z:$PWD/dist wine_test -tags e2e "$@" ./e2e/install
