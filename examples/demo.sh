#!/bin/bash
# usage: demo.sh BUILD [IMAGE]
# Records the example on the software device, sums the recording up, and replays it without the
# program. Works in BUILD/demo. IMAGE is a PPM or PGM to use in place of the generated one.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:?usage: demo.sh BUILD [IMAGE]}" && pwd)
image=${2:+$(realpath -e "$2")}
if [ ! -x "$build/examples/filter" ]; then
    echo "demo: the example was not built, for want of an XRT for the NPU; run \`make deps\`" >&2
    exit 2
fi
PATH=$build/bin:$build/examples:$PATH

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

mkdir -p "$build/demo"
cd "$build/demo"
cp "$examples"/kernels/{gray,blur,edges}.dot .

[ -n "$image" ] || show scene cloth.ppm
show weft pack gray.dot blur.dot edges.dot -o filter.xclbin
show weft record -o demo.weft -- weft emulate -- filter filter.xclbin "${image:-cloth.ppm}" edges.pgm
show weft info demo.weft
show weft replay demo.weft
show weft replay demo.weft --cycles -o cycles.weft
show weft info cycles.weft
show weft report cycles.weft -o report.html
printf '\nThe recordings and the filtered image, edges.pgm, are in %s.\n' "$PWD"
printf 'Open the report: %s\n' "$PWD/report.html"
