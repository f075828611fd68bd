#!/usr/bin/env bash
# Writes dist/SHA256SUMS for the packages that are there.
set -euo pipefail
cd "$(dirname "$0")/../dist"

sum=(sha256sum)
command -v sha256sum >/dev/null || sum=(shasum -a 256)
"${sum[@]}" patchbay[-_]* >SHA256SUMS
