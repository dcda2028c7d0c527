#!/bin/bash
# usage: source-archive.sh BUILD
# Writes BUILD/weft-VERSION.tar.gz: the last commit, and the built page, since clusters have no Node.
set -euo pipefail
build=$(cd "${1:?usage: source-archive.sh BUILD}" && pwd)
cd "$(dirname "$0")/.."

name=$("$build/bin/weft" --version | tr ' ' -)
git archive -o "$build/$name.tar.gz" --prefix="$name/web/" --add-file="$build/src/report/page.html" \
    --prefix="$name/" HEAD
echo "$build/$name.tar.gz"
