#!/bin/bash
# usage: lint.sh [--fix]
# Runs every linter; with --fix, reformats instead. clang-tidy reads the last build's commands.
# Its analyser takes ANALYZER_STEPS steps in each function; its own 225000 take many times as long.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/build/ruff/bin

files() {
    git ls-files -z --cached --others --exclude-standard -- "$@"
}

if [ "${1:-}" = --fix ]; then
    files '*.c' '*.h' '*.cpp' '*.cc' '*.hh' | xargs -0 clang-format -i
    ruff check -q --no-cache --fix-only .
    ruff format -q --no-cache .
    npm --prefix web run --silent format
    exit
fi

tools/check-includes.sh
files '*.c' '*.h' '*.cpp' '*.cc' '*.hh' | xargs -0 clang-format --dry-run -Werror
files '*.sh' .ci/run | xargs -0 shellcheck
ruff check -q --no-cache .
ruff format -q --no-cache --check .
mypy --strict --no-error-summary --cache-dir=/dev/null bench
build/notebook/bin/mypy --no-error-summary --cache-dir=/dev/null
npm --prefix web run --silent lint
budget=(-Xclang -analyzer-config -Xclang "max-nodes=${ANALYZER_STEPS:-10000}")
# A file at a time: the analyser keeps names from one to the next, and may then take any function
# for va_start. That build has no command for another processor's code.
files '*.c' '*.cpp' ':!src/arch/aarch64' |
    xargs -0 -n 1 -P "$(nproc)" clang-tidy --quiet -p . "${budget[@]/#/--extra-arg=}" 2>&1 |
    { grep -v 'warnings\? generated' || true; }
echo "lint: clean"
