#!/bin/bash
# usage: deps.sh [build] [test] [notebook] [cluster] [versions] [aarch64] [fuzz] [package] [recipe] [lint]
# Installs what is missing for the named jobs (by default, building and testing). That comes from
# Debian if this is Debian and the user may install packages, and else from conda-forge, under
# build/conda. DEPS_FROM=debian or conda overrides that choice.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tools/conda.sh
. tools/conda.sh

declare -A debian=(
    [build]="gcc g++ make cmake pkgconf libc6-dev libzstd-dev libxxhash-dev libyajl-dev
             libgraphviz-dev uuid-dev zlib1g-dev libbz2-dev libisal-dev libdw-dev valgrind"
    [test]="libcmocka-dev python3 python3-pytest python3-pytest-xdist python3-numpy python3-zstandard python3-xxhash
            libxrt-dev libboost-dev time
            procps strace fio sqlite3 xz-utils bzip2 zstd git gfortran libaio-dev liburing-dev
            chromium firefox-esr
            mpich libmpich-dev openmpi-bin libopenmpi-dev libhdf5-openmpi-dev
            libhdf5-dev libpnetcdf-dev python3-h5py python3-netcdf4
            musl-tools busybox-static golang-go
            iverilog verilator gtkwave python3-pandas groff-base dpkg-dev file"
    [cluster]="slurmctld slurmd slurm-client munge iproute2"
    [aarch64]="g++-aarch64-linux-gnu"
    [fuzz]="clang libclang-rt-dev"
    [package]="dpkg-dev file"
    [lint]="clang-format clang-tidy shellcheck git mypy"
    [versions]=" " [notebook]=" " [recipe]=" "
)
# shellcheck disable=SC2034 # it is used by its name
declare -A conda=(
    [build]="gcc=14 gxx=14 binutils nodejs=22 ${conda_libraries[*]}"
    [test]="python=3.12 pytest pytest-xdist numpy zstandard python-xxhash pandas h5py netcdf4
            time procps-ng strace fio sqlite>=3.38 xz zstd git gfortran=14 libaio liburing util-linux
            mpich=4.3 go-nocgo iverilog verilator gtkwave groff file perl"
    [versions]=" " [notebook]=" " [recipe]=" "
)

is_debian() {
    command -v apt-get >/dev/null && grep -qsx 'ID=debian' /etc/os-release
}

# sudo is not simply tried, since it reports those who may not use it.
may_be_root() {
    [ "$(id -u)" = 0 ] ||
        { command -v sudo >/dev/null && { id -Gn | grep -qw sudo || sudo -n true 2>/dev/null; }; }
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

missing_of() {
    local package
    for package in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            echo "$package"
    done
}

install_from_debian() {
    local missing
    mapfile -t missing < <(missing_of "$@")
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "deps: installing ${missing[*]}"
    as_root apt-get -qq update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

install_from_conda() {
    [ $# -gt 0 ] || return 0
    [ -e build/conda/.asked ] || rm -rf build/CMakeCache.txt build/CMakeFiles # of another compiler
    conda_install "$PWD/build/conda" "$@"
    conda_use "$PWD/build/conda"
}

choose_source() {
    local job wanted=()
    for job in "$@"; do read -r -d '' -a wanted <<<"${wanted[*]} ${debian[$job]:?unknown job}" || true; done
    if [ ! -e build/conda/.asked ] && is_debian && { [ -z "$(missing_of "${wanted[@]}")" ] || may_be_root; }; then
        echo debian
    else
        echo conda
    fi
}

# The report page's bundler, libraries, linters and browser driver.
install_page_packages() {
    if [ -e web/page.html ] || [ web/node_modules/.package-lock.json -nt web/package-lock.json ]; then
        return
    fi
    command -v npm >/dev/null || install_from_debian nodejs npm
    echo "deps: installing the page's packages under web/node_modules"
    (cd web && npm ci --silent --no-audit --no-fund --ignore-scripts)
}

# Only Debian has XRT. Unpacking it takes no root.
unpack_xrt() {
    if is_debian; then
        tools/unpack-xrt.sh build/xrt "$@"
    else
        echo "deps: XRT comes from Debian, so only one that is already installed can be used"
    fi
}

# The libraries, XRT and a few tools, and the emulator. Headers come without libc's, which the cross
# compiler has.
unpack_for_aarch64() {
    local root=build/aarch64-root
    [ ! -d build/qemu ] || return 0
    echo "deps: unpacking Debian's packages for AArch64 under $root"
    tools/unpack-debian.sh $root arm64 install libxrt2 libxrt-npu2 libxrt-alveo2 libxxhash0 libyajl2 \
        libcgraph6 libisal2 libdw1t64 libcmocka0 dash bash coreutils tar sed grep findutils
    tools/unpack-debian.sh $root arm64 download libxrt-dev libzstd-dev libxxhash-dev libyajl-dev \
        libgraphviz-dev uuid-dev zlib1g-dev libbz2-dev libisal-dev libdw-dev libelf-dev liblzma-dev \
        libcmocka-dev
    tools/unpack-debian.sh build/qemu "$(dpkg --print-architecture)" download qemu-user
}

install_beside() {
    conda_install "$PWD/build/$1" "${@:2}"
}

[ $# -gt 0 ] || set -- build test
source=${DEPS_FROM:-$(choose_source "$@")}
for job in "$@"; do
    declare -n packages=$source
    read -r -d '' -a wanted <<<"${packages[$job]:?that takes Debian, and root or sudo}" || true
    "install_from_$source" "${wanted[@]}"
    case $job in
    build)
        unpack_xrt runtime
        install_page_packages
        ;;
    test)
        unpack_xrt runtime python
        if [ "$source" = conda ]; then # Debian's names
            for name in mpiexec mpicc mpifort; do ln -sf $name build/conda/bin/$name.mpich; done
            ln -sf libmpi.so.12 build/conda/lib/libmpich.so.12
        fi
        ;;
    cluster)
        # Across nodes, Debian 12's MPICH often hangs in MPI_Finalize. This one runs its programs.
        install_beside mpich 'mpich=4.3'
        ln -sf libmpi.so.12 build/mpich/lib/libmpich.so.12
        install_beside mpich5 'mpich=5'
        install_beside openmpi5 'openmpi=5'
        ;;
    notebook)
        install_beside notebook python=3.12 pyarrow pandas polars python-duckdb dask-core \
            distributed cryptography dask-jobqueue matplotlib-base ipython pytest pytest-xdist pip \
            scikit-build-core mypy
        ;;
    versions)
        for version in 3.9 3.10 3.12 3.13; do
            install_beside "python$version" "python=$version"
        done
        install_beside python3.14 python=3.14 'hdf5=2' h5py netcdf4
        ;;
    aarch64) unpack_for_aarch64 ;;
    recipe) install_beside rattler-build rattler-build ;;
    lint) command -v ruff >/dev/null || install_beside ruff --no-deps ruff ;; # Debian has none
    esac
done
