#!/bin/bash
# usage: check-includes.sh [SRC]
# Holds the sources to the layout that ARCHITECTURE.md shows:
# - A folder includes only itself and the folders of lower layers.
# - Code that runs inside the recorded program includes only code that is safe there.
# - No modules include one another in a circle.
# - No folder has more files than a screen can list.
set -euo pipefail
cd "${1:-$(dirname "$0")/../src}"

# From the bottom up. A subfolder that is not named here belongs to its parent.
layers=(arch base base/app store/format "store store/write" store/read "launch/process stacks/record"
    "launch/read launch/supervise" "stacks stacks/read" "storage/record accel/record fabric"
    "storage/counters accel accel/model fabric/trace" "storage/read accel/analysis fabric/read"
    "storage/findings storage/select storage/transform accel/cut fabric/flow" fabric/analysis
    "sim/kernel timeline" sim/map sim/run formats replay "replay/verify replay/supervisor"
    "replay/xrt device input" "probe tracer tables" "report api" cli)
safe="arch base store/format store/write launch/process stacks/record storage/record accel/record fabric probe"
most_files=40

includes=$(grep -rHnE --include='*.[ch]' --include='*.cpp' '^\s*#\s*include\s*"' .)
status=0

awk -v layers="$(printf '%s,' "${layers[@]}")" -v safe=" $safe " '
    function folder_of(path) {
        while (sub(/\/[^\/]*$/, "", path) && !(path in height)) {}
        return path
    }
    BEGIN {
        count = split(layers, layer, ",")
        for (i = 1; i <= count; i++)
            for (j = split(layer[i], folders, " "); j > 0; j--)
                height[folders[j]] = i
    }
    {
        split($0, quoted, "\"")
        from = folder_of(substr(quoted[1], 3))
        to = folder_of(quoted[2])
        if (!(from in height) || !(to in height) || quoted[2] ~ /\.\./)
            problem = "is not a path from src/ into a known folder"
        else if (from != to && height[to] >= height[from])
            problem = "points up or sideways"
        else if (index(safe, " " from " ") && !index(safe, " " to " "))
            problem = "is not safe inside the recorded program"
        else
            next
        print "src/" substr($0, 3) " " problem
        failed = 1
    }
    END { exit failed }' <<<"$includes" || status=1

sed -E 's|^\./([^.]*)\..*"(.*)\.h".*|\1 \2|' <<<"$includes" | tsort >/dev/null || status=1

find . -type f -printf '%h\n' | sort | uniq -c |
    awk -v most=$most_files '$1 > most { print "src/" substr($2, 3) " has " $1 " files"; failed = 1 }
                             END { exit failed }' || status=1
exit $status
