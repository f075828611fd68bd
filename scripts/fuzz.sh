#!/usr/bin/env bash
# Usage: fuzz.sh TIME PATTERN [GO TEST FLAG...]
# Runs in turn each fuzz target whose "FOLDER NAME" matches, and names those that failed.
set -euo pipefail
cd "$(dirname "$0")/.."
time=$1 pattern=$2
shift 2

# Prints "FOLDER NAME" lines. `go test -list` would first compile and link every package's tests.
targets() {
  grep -rEo --include='*_test.go' --exclude-dir=node_modules --exclude-dir=testdata '^func Fuzz[[:alnum:]_]*' . |
    sed -E 's|/[^/]*:func | |' | sort
}

if ! chosen=$(targets | grep -E -e "$pattern"); then
  echo "No fuzz target matches $pattern." >&2
  exit 1
fi

trap 'exit 130' INT # go test takes Ctrl-C for the end of one target's time.
failed=()
while read -r folder name; do
  echo "== $folder $name"
  # Go's default would spend up to a minute on shrinking each input that reaches new code.
  go test -tags ci -run '^$' -fuzz "^$name\$" -fuzztime "$time" -fuzzminimizetime 50x "$@" "$folder" </dev/null ||
    failed+=("$folder $name")
done <<<"$chosen"

if ((${#failed[@]})); then
  printf 'Failed: %s\n' "${failed[@]}" >&2
  exit 1
fi
