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
suite=trixie

system_drives_npu() {
    compgen -G '/usr/lib/*/libxrt_driver_xdna.so.2' >/dev/null ||
        [ -e /opt/xilinx/xrt/lib/libxrt_driver_xdna.so.2 ]
}

# The address that apt already uses for this release's main archive.
configured_mirror() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    # shellcheck disable=SC2016 # apt expands these fields
    apt-get indextargets --no-release-info --format '$(RELEASE) $(COMPONENT) $(REPO_URI)' |
        awk -v release="$release" \
            '($1 == release || $1 ~ /^(old)*stable$/) && $2 == "main" && !found++ { print $3 }'
}

# apt with the system's proxies and keys, but with sources and state of its own.
private_apt() {
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts="$work/empty" \
        -o Dir::Etc::Preferences="$work/preferences" -o Dir::Etc::PreferencesParts="$work/empty" \
        -o Dir::State::Lists="$work/lists" -o Dir::State::status="$work/status" \
        -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)" \
        -o Acquire::Languages=none -o Acquire::Retries=3 "$@"
}

prepare_apt() {
    local mirror name
    mirror=$(configured_mirror)
    if [ -z "$mirror" ]; then
        echo "deps: apt's sources name no Debian mirror to take XRT 2.25 from" >&2
        exit 2
    fi
    mkdir -p "$work"/{empty,lists/partial,cache/archives/partial,debs}
    touch "$work/status" "$work/preferences"
    for name in $suite $suite-backports; do
        echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $name main"
    done >"$work/sources.list"
    private_apt update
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
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prepare_apt
(cd "$work/debs" && private_apt download -t $suite-backports "${wanted[@]}")
for deb in "$work"/debs/*.deb; do dpkg -x "$deb" "$root"; done
write_launcher
for part in "${parts[@]}"; do touch "$root/.has-$part"; done
