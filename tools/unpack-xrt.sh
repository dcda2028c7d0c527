#!/bin/bash
# usage: unpack-xrt.sh ROOT [runtime] [python]
# Unpacks Debian's XRT 2.25 under ROOT, with the newer libc and loader that it needs, unless the
# system's own XRT can drive an NPU. Nothing outside ROOT changes.
set -euo pipefail

declare -A packages=(
    [runtime]="libxrt2 libxrt-npu2 libxrt-alveo2 libxrt-dev libxrt-utils libxrt-utils-npu libc6
               libstdc++6 libgcc-s1 libuuid1 libboost-filesystem1.83.0
               libboost-program-options1.83.0"
    [python]="python3-xrt python3.13-minimal libpython3.13-minimal libpython3.13-stdlib libexpat1
              zlib1g libffi8"
)

system_drives_npu() {
    compgen -G '/usr/lib/*/libxrt_driver_xdna.so.2' >/dev/null ||
        [ -e /opt/xilinx/xrt/lib/libxrt_driver_xdna.so.2 ]
}

# ROOT/run starts one of the root's programs through the root's own loader.
write_launcher() {
    cat >"$root/run" <<'EOF'
#!/bin/sh
# usage: run PROGRAM [ARG...], where PROGRAM is in this root's usr/bin
root=$(cd "$(dirname "$0")" && pwd)
program=$1
shift
for loader in "$root"/usr/lib/*/ld-linux*.so.*; do
    PYTHONHOME=$root/usr PYTHONPATH=$root/usr/lib/python3/dist-packages \
        exec "$loader" --library-path "${loader%/*}" "$root/usr/bin/$program" "$@"
done
EOF
    chmod +x "$root/run"
}

system_drives_npu && exit 0
mkdir -p "$1"
root=$(cd "$1" && pwd)
shift
parts=() wanted=()
for part in "$@"; do
    [ ! -e "$root/.has-$part" ] || continue
    parts+=("$part")
    for package in ${packages[$part]}; do wanted+=("$package"); done
done
[ ${#parts[@]} -gt 0 ] || exit 0

echo "deps: unpacking XRT 2.25 (${parts[*]}) under $root"
"$(dirname "$0")/unpack-debian.sh" "$root" "$(dpkg --print-architecture)" download "${wanted[@]}"
write_launcher
for part in "${parts[@]}"; do touch "$root/.has-$part"; done
