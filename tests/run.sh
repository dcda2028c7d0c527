#!/bin/bash
# usage: run.sh BUILD [PYTEST_OPTION...]
# Runs the tests against one build tree.
set -euo pipefail
WEFT_BUILD=$(cd "$1" && pwd)
export WEFT_BUILD
shift
cd "$(dirname "$0")"
# Debian's own Python, which has the packages that `make deps` installed.
exec "${TEST_PYTHON:-/usr/bin/python3}" -B -m pytest -q -rs -n auto -p no:cacheprovider "$@"
