#!/bin/bash
# usage: demo.sh BUILD [IMAGE]
# Records the example on the software device, sums the recording up, and replays it without the
# program. Works in BUILD/demo. IMAGE is a PPM or PGM to use in place of the generated one.
# Without XRT, it shows the other two layers.
set -euo pipefail
examples=$(cd "$(dirname "$0")" && pwd)
build=$(cd "${1:?usage: demo.sh BUILD [IMAGE]}" && pwd)
image=${2:+$(realpath -e "$2")}
PATH=$build/bin:$build/examples:$PATH

show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

show_all_layers() {
    show weft pack gray.dot blur.dot edges.dot -o filter.xclbin
    show weft record -o demo.weft -- weft emulate -- filter filter.xclbin "${image:-cloth.ppm}" edges.pgm
    show weft info demo.weft
    show weft replay demo.weft
    show weft replay demo.weft --cycles -o cycles.weft
    show weft info cycles.weft
    show weft report cycles.weft -o report.html
    printf '\nThe recordings and the filtered image, edges.pgm, are in %s.\n' "$PWD"
}

show_storage_and_fabric() {
    show weft record -o demo.weft -- dd if="${image:-cloth.ppm}" of=copy.ppm bs=16 status=none
    show weft info demo.weft
    mkdir -p elsewhere
    show weft replay demo.weft --storage elsewhere
    show weft sim gray.dot --random-inputs --count 10000 -o cycles.weft
    show weft report demo.weft cycles.weft -o report.html
    printf '\nThis left out the recording and replay of an accelerator, which need XRT 2.25 for the NPU.\n'
    printf 'The recordings are in %s.\n' "$PWD"
}

mkdir -p "$build/demo"
cd "$build/demo"
cp "$examples"/kernels/{gray,blur,edges}.dot .
[ -n "$image" ] || show scene cloth.ppm
if [ -x "$build/examples/filter" ]; then show_all_layers; else show_storage_and_fabric; fi
printf 'Open the report: %s\n' "$PWD/report.html"
