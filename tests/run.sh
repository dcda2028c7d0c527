#!/bin/bash
# usage: run.sh BUILD [PYTEST_OPTION...]
# Runs the tests against one build tree.
set -euo pipefail
WEFT_BUILD=$(cd "$1" && pwd)
export WEFT_BUILD
shift
cd "$(dirname "$0")"
# Debian's own Python or conda-forge's, which has the packages that `make deps` installed.
python=../build/conda/bin/python
[ -x $python ] || python=/usr/bin/python3
exec ../tools/with-deps.sh "${TEST_PYTHON:-$(realpath -s $python)}" -B -m pytest -q -rs -n auto -p no:cacheprovider "$@"
