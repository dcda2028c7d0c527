#!/bin/bash
# usage: on-aarch64.sh COMMAND...
# Runs a command where AArch64's programs start under qemu, and stand in for the system's shell and
# tools. That is set up in namespaces of its own, which takes Linux 6.7.
set -euo pipefail
build=$(cd "$(dirname "$0")/../build" && pwd)
[ -n "${TEST_EMULATED-}" ] || TEST_EMULATED=1 exec unshare -rm "$0" "$@"

mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
# Bytes 18 and 19 of an ELF file name its processor.
printf %s ":aarch64:M:18:\xb7\x00::$build/qemu/usr/bin/qemu-aarch64:F" >/proc/sys/fs/binfmt_misc/register
for folder in /usr/lib /usr/bin; do
    mount -t overlay -o "lowerdir=$build/aarch64-root$folder:$folder" none $folder
done
export CC=aarch64-linux-gnu-gcc CXX=aarch64-linux-gnu-g++
exec "$@"
