#!/bin/bash
# usage: run.sh BUILD [BENCHMARK...]
# Runs the named benchmarks, or all of them. Each compares its contenders within one run.
set -euo pipefail
WEFT_BUILD=$(cd "$1" && pwd)
export WEFT_BUILD
shift
cd "$(dirname "$0")"
[ $# -gt 0 ] || set -- bench_*.py
for name in "$@"; do
    name=${name#bench_}
    /usr/bin/python3 -B -u "bench_${name%.py}.py"
done
