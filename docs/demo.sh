#!/bin/sh
# Shows the main job on a copy of fixtures/shop. The real home is not touched.
set -eu
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R fixtures/home fixtures/shop "$scratch"
unset GEMINI_CLI_HOME
export HOME="$scratch/home"
cd "$scratch/shop"
git init -q 2>/dev/null

show() {
  printf '\n$ gemmamem %s\n' "$*"
  gemmamem "$@"
}
show add --category preference Wants short commit messages
show add --for packages/web/cart.ts The cart is kept in localStorage
show files --all
show context packages/web
show refresh
