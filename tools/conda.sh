# shellcheck shell=bash
# Sourced by the scripts that take programs from conda-forge, or use them.
conda_project=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# What builds weft for glibc 2.28 and all later ones. It still needs a compiler.
# shellcheck disable=SC2034
conda_libraries=("sysroot_linux-$(uname -m | sed s/x86_//)=2.28" cmake make pkg-config zstd-static
    xxhash yajl graphviz libuuid zlib bzip2 liblzma-devel isa-l elfutils valgrind cmocka)

# usage: conda_install PREFIX ARGUMENT...
# The prefix keeps a list of what it was asked for, so that asking again takes no time.
conda_install() {
    local prefix=$1 tool action=create
    shift
    ! grep -qsxF -- "$*" "$prefix/.asked" || return 0
    if ! tool=$(command -v "${MAMBA_EXE:-micromamba}" mamba "${CONDA_EXE:-conda}" | head -1) || [ -z "$tool" ]; then
        echo "deps: this needs packages from conda-forge; put micromamba or conda on PATH" >&2
        exit 2
    fi
    echo "deps: installing from conda-forge under $prefix: $*"
    [ ! -e "$prefix/conda-meta/history" ] || action=install
    # Its option --quiet would hide the errors too.
    MAMBA_LOG_LEVEL=error CONDA_PKGS_DIRS=${CONDA_PKGS_DIRS:-$conda_project/build/conda-packages} \
        "$tool" $action -y -p "$prefix" --override-channels -c conda-forge "$@" >/dev/null
    echo "$*" >>"$prefix/.asked"
}

# usage: conda_use PREFIX
conda_use() {
    export CONDA_FOR_WEFT=$1 PATH=$1/bin:$PATH CMAKE_TOOLCHAIN_FILE=$conda_project/cmake/conda.cmake
}
