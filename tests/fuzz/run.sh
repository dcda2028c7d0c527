#!/bin/bash
# usage: run.sh SECONDS [TARGET...]
# Fuzzes each target, or all, side by side. `make fuzz` builds what this needs. Corpora, logs and the
# inputs that show a fault are kept in build/fuzz/work.
set -euo pipefail
tests=$(cd "$(dirname "$0")/.." && pwd)
build=$tests/../build
export fuzzer=${FUZZER:-$build/fuzz/tests/fuzzer} work=$build/fuzz/work seconds=$1
shift

fuzz() {
    local scratch status=0
    scratch=$(mktemp -d -p /dev/shm)
    # The DOT parser frees nothing, so its memory only grows.
    local memory=2048
    [ "$1" != dot ] || memory=8192
    (cd "$scratch" && FUZZ_TARGET=$1 TMPDIR=$scratch "$fuzzer" "$work/$1" -max_total_time="$seconds" \
        -timeout=10 -rss_limit_mb=$memory -malloc_limit_mb=1024 -close_fd_mask=3 -print_final_stats=1 \
        -artifact_prefix="$work/$1-" >"$work/$1.log" 2>&1) || status=1
    rm -rf "$scratch"
    echo "$1: $(grep -aE '^(Done|SUMMARY)' "$work/$1.log")"
    return $status
}
export -f fuzz

[ -d "$work" ] || PYTHONPATH=$tests:$tests/support WEFT_BUILD=$build /usr/bin/python3 -B "$tests/fuzz/seeds.py" "$work"
if [ $# -gt 0 ]; then printf '%s\n' "$@"; else "$fuzzer" | cut -d' ' -f1; fi |
    xargs -n 1 -P "$(nproc)" bash -c 'fuzz "$@"' -
