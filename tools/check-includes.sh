#!/bin/bash
# usage: check-includes.sh [SRC]
# Holds the includes to the layout: a folder may include itself and the folders of lower layers.
set -euo pipefail
cd "${1:-$(dirname "$0")/../src}"

layers=(base store "io accel fabric" "sim timeline" formats "replay device input"
    "probe tables" "report api" cli)

grep -rHnE --include='*.[ch]' --include='*.cpp' --include='*.def' '^\s*#\s*include\s*"' . |
    awk -v layers="$(printf '%s,' "${layers[@]}")" '
    BEGIN {
        count = split(layers, layer, ",")
        for (i = 1; i <= count; i++)
            for (j = split(layer[i], folders, " "); j > 0; j--)
                height[folders[j]] = i
    }
    {
        split($0, quoted, "\"")
        split(quoted[1], from, "/")
        split(quoted[2], to, "/")
        if (!(from[2] in height) || !(to[1] in height) || quoted[2] ~ /\.\./)
            problem = "is not a path from src/ into a known folder"
        else if (from[2] != to[1] && height[to[1]] >= height[from[2]])
            problem = "points up or sideways"
        else
            next
        print "src/" substr($0, 3) " " problem
        failed = 1
    }
    END { exit failed }'
