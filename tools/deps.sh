#!/bin/bash
# usage: deps.sh [build] [test] [notebook] [cluster] [versions] [fuzz] [package] [lint]
# Installs what is missing for the named jobs (by default, building and testing).
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A packages=(
    [build]="gcc g++ make cmake pkgconf libc6-dev libzstd-dev libxxhash-dev libyajl-dev
             libgraphviz-dev uuid-dev zlib1g-dev libbz2-dev libisal-dev libdw-dev
             valgrind"
    [test]="libcmocka-dev python3 python3-pytest python3-pytest-xdist python3-numpy python3-zstandard python3-xxhash
            libxrt-dev libboost-dev time
            procps strace fio sqlite3 xz-utils bzip2 zstd git gfortran libaio-dev liburing-dev
            chromium firefox-esr
            mpich libmpich-dev openmpi-bin libopenmpi-dev libhdf5-openmpi-dev
            libhdf5-dev libpnetcdf-dev python3-h5py python3-netcdf4
            musl-tools busybox-static golang-go
            iverilog verilator gtkwave python3-pandas groff-base dpkg-dev file"
    [cluster]="slurmctld slurmd slurm-client munge iproute2"
    [versions]=" "
    [notebook]=" "
    [fuzz]="clang libclang-rt-dev"
    [package]="dpkg-dev file"
    [lint]="clang-format clang-tidy shellcheck git mypy"
)

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "deps: that takes root or sudo; have those packages installed, and run this again" >&2
        exit 2
    fi
}

install_packages() {
    local package missing=()
    for package in "$@"; do
        if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
            missing+=("$package")
        fi
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    echo "deps: installing ${missing[*]}"
    as_root apt-get -qq update
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# usage: install_from_conda NAME ARGUMENT...
install_from_conda() {
    [ ! -d "build/$1/bin" ] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "deps: this needs $1 from conda-forge; put micromamba on PATH" >&2
        exit 2
    fi
    echo "deps: installing $1 under build/$1"
    micromamba create -q -y -p "$PWD/build/$1" -c conda-forge "${@:2}" >/dev/null
}

# The report page's bundler, libraries, linters and browser driver.
install_page_packages() {
    if [ -e web/page.html ] || [ web/node_modules/.package-lock.json -nt web/package-lock.json ]; then
        return
    fi
    command -v npm >/dev/null || install_packages nodejs npm
    echo "deps: installing the page's packages under web/node_modules"
    (cd web && npm ci --silent --no-audit --no-fund --ignore-scripts)
}

if ! command -v apt-get >/dev/null; then
    echo "deps: this is not a Debian system; install the equivalents of: ${packages[build]}" >&2
    exit 2
fi
[ $# -gt 0 ] || set -- build test
for job in "$@"; do
    read -r -d '' -a wanted <<<"${packages[$job]:?unknown job}" || true
    install_packages "${wanted[@]}"
    case $job in
    build)
        tools/unpack-xrt.sh build/xrt runtime
        install_page_packages
        ;;
    test) tools/unpack-xrt.sh build/xrt runtime python ;;
    cluster)
        # Across nodes, Debian 12's MPICH often hangs in MPI_Finalize. This one runs its programs.
        install_from_conda mpich 'mpich=4.3'
        ln -sf libmpi.so.12 build/mpich/lib/libmpich.so.12
        install_from_conda mpich5 'mpich=5'
        install_from_conda openmpi5 'openmpi=5'
        ;;
    notebook)
        install_from_conda notebook python=3.12 pyarrow pandas polars python-duckdb dask-core \
            distributed dask-jobqueue matplotlib-base ipython pytest pytest-xdist pip \
            scikit-build-core mypy
        ;;
    versions)
        for version in 3.9 3.10 3.12 3.13; do
            install_from_conda "python$version" "python=$version"
        done
        install_from_conda python3.14 python=3.14 'hdf5=2' h5py netcdf4
        ;;
    lint) command -v ruff >/dev/null || install_from_conda ruff --no-deps ruff ;; # Debian has none
    esac
done
