#!/bin/bash
# Builds the bare-metal program, as ./program. It needs weft on PATH, and gcc-riscv64-unknown-elf.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
weft pack "$here/../kernels/vadd.dot" -o vadd.img
riscv64-unknown-elf-gcc -O2 -Wall -Werror -march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany \
    -ffreestanding -nostdlib -Wl,-Ttext=0x80000000,-N,--no-relax,--no-warn-rwx-segments \
    -I"$(dirname "$(command -v weft)")/../include" "$here/start.S" "$here/program.c" -o program
