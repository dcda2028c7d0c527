#include "stacks/read/user_code.h"

#include <string.h>

static bool starts_with_any(const char *text, const char *const starts[])
{
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

static bool contains_any(const char *text, const char *const parts[])
{
    while (*parts && !strstr(text, *parts))
        parts++;
    return *parts;
}

/* Where package managers put things. */
static bool is_installed(const char *path)
{
    static const char *const folders[] = {
        "/usr/lib",  "/usr/local/lib", "/usr/include/", "/usr/share/", "/lib/",
        "/lib64/",   "/nix/store/",    "/opt/cray/",    "/opt/intel/", "/opt/nvidia/",
        "/opt/rocm", "/opt/xilinx/",   "/rustc/",       NULL};
    static const char *const parts[] = {"/site-packages/",
                                        "/dist-packages/",
                                        "/lib/python3",
                                        "/lib64/python3",
                                        "/node_modules/",
                                        "/opt/spack/",
                                        "/.cargo/registry/",
                                        "/.julia/",
                                        "/include/c++/",
                                        "/sysroot/",
                                        NULL};
    return starts_with_any(path, folders) || contains_any(path, parts);
}

/* Sites install Python and the libraries for storage anywhere, and often with debug information. */
bool is_in_library_module(const struct code_place *place)
{
    static const char *const names[] = {
        "ld-",        "linux-vdso",  "libc.so",  "libc-",         "libc++",     "libstdc++",
        "libgcc",     "libgfortran", "libgomp",  "libomp",        "libiomp",    "libifcore",
        "libpthread", "libasan",     "libtsan",  "libffi",        "libpython",  "libhdf5",
        "libnetcdf",  "libpnetcdf",  "libadios", "libmpi",        "libopen-",   "libmca_",
        "mca_",       "libdaos",     "libdfs",   "libioil",       "libpil4dfs", "libxrt",
        "libdarshan", "libsqlite",   "libz.",    "libzstd",       "liburing",   "libaio",
        "libarrow",   "libtorch",    "libc10",   "libtensorflow", "libmkl",     "libcrypto",
        "libssl",     "libcuda",     "libnccl",  "libweft",       NULL};
    if (place->kind == ROW_OF_PROGRAM)
        return strncmp(basename(place->module), "python3", 7) == 0;
    return place->kind == ROW_OF_LIBRARY &&
           (is_installed(place->module) || starts_with_any(basename(place->module), names));
}

bool is_users_line(const struct code_place *place, const struct source_line *line)
{
    /* A library may be linked into the program, or be templates. */
    static const char *const functions[] = {"std::", "__gnu_cxx::", "xrt::", "H5",         "MPI",
                                            "PMPI_", "ADIO",        "ncmpi", "_gfortran_", NULL};
    if (place->kind == ROW_OF_PYTHON)
        return !is_installed(line->path) && strncmp(line->path, "<frozen ", 8) != 0 &&
               strcmp(basename(line->path), "weft_mark.py") != 0;
    return !is_in_library_module(place) && !is_installed(line->path) &&
           !starts_with_any(line->function, functions) && strcmp(line->function, "_start") != 0;
}
