#!/bin/sh
# Remakes screenshot.svg from the journey test: the real program in tmux, with a scripted model.
set -eu
cd "$(dirname "$0")/.."
screens=$(mktemp -d)
trap 'rm -r "$screens"' EXIT
MUSE_TEST_NO_SKIP=1 go test ./cmd/muse -count=1 -run '^TestJourney$' -screenshots "$screens"
cp "$screens/verified.svg" docs/screenshot.svg
