#!/bin/bash
# usage: with-deps.sh COMMAND...
# Runs a command with what deps.sh took from conda-forge in place of Debian's packages, if anything.
# shellcheck source=tools/conda.sh
. "$(dirname "$0")/conda.sh"
[ ! -e "$conda_project/build/conda/.asked" ] || conda_use "$conda_project/build/conda"
exec "$@"
