#!/bin/bash
# usage: archive.sh [CMAKE_FLAG...]
# Writes build/weft-VERSION-linux-ARCH.tar.gz, which needs nothing but glibc 2.28. It is built under
# build/archive, by conda-forge's compiler, and has the libraries that weft links.
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=tools/conda.sh
. tools/conda.sh
work=$PWD/build/archive
prefix=$work/conda
platform=linux-$(uname -m | sed s/x86_//)

conda_install "$prefix" "gxx_impl_$platform=14" patchelf "${conda_libraries[@]}"
conda_use "$prefix"
cmake -S . -B "$work" --log-level=NOTICE -DWEFT_TESTS=OFF \
    -DWEFT_TEST_SYSROOT="$prefix/$(uname -m)-conda-linux-gnu/sysroot" \
    -DCMAKE_EXE_LINKER_FLAGS="-Wl,-rpath-link,$prefix/lib" "$@"
cmake --build "$work" -j "$(nproc)"

name=$("$work/bin/weft" --version | tr ' ' -)
tree=$work/$name
rm -rf "$tree"
cmake --install "$work" --strip --prefix "$tree" >/dev/null

# usage: copy_licences FILE, for the package that has this file of the prefix
copy_licences() {
    local record folder
    record=$(grep -lF "\"$1\"" "$prefix"/conda-meta/*.json)
    folder=$tree/share/doc/weft/licences/$(basename "$record" .json)
    mkdir -p "$folder"
    cp -rT "$(sed -n 's/.*"extracted_package_dir": "\(.*\)".*/\1/p' "$record")/info/licenses" "$folder"
}

# C++'s runtime is not among them: only XRT needs it, and brings its own.
mkdir "$tree/lib/weft/libraries"
for library in $(ldd "$work/bin/weft" | awk -v prefix="$prefix" 'index($3, prefix) == 1 { print $1 }'); do
    cp -L "$prefix/lib/$library" "$tree/lib/weft/libraries"
    copy_licences "lib/$library"
done

# What joins the user's program needs only that program's libraries.
cd "$tree"
patchelf --remove-rpath lib/weft/*.so lib/weft/weft-*
# shellcheck disable=SC2016 # the loader expands these
{
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib/weft/libraries' bin/weft
    patchelf --force-rpath --set-rpath '$ORIGIN/weft/libraries' lib/*.so.*
    patchelf --force-rpath --set-rpath '$ORIGIN/../../..' lib/weft/python/weft/*.so
}
cd "$conda_project"

archive=build/$name-linux-$(uname -m).tar.gz
tar -C "$work" --owner=0 --group=0 -czf "$archive.part" "$name"
mv "$archive.part" "$archive"
echo "$PWD/$archive"
