#!/bin/bash
# usage: write-manual.sh SHARE WEFT...
# Has weft write its own manual pages and shell completion under SHARE.
set -euo pipefail
share=$1 weft=("${@:2}")

mkdir -p "$share"/{man/man1,bash-completion/completions,fish/vendor_completions.d}
"${weft[@]}" help --format bash >"$share/bash-completion/completions/weft"
"${weft[@]}" help --format fish >"$share/fish/vendor_completions.d/weft.fish"
"${weft[@]}" help --format man >"$share/man/man1/weft.1"
for command in $("${weft[@]}" --help | awk '/^  / { print $1 }'); do
    "${weft[@]}" help "$command" --format man >"$share/man/man1/weft-$command.1"
done
