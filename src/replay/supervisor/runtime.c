#include "replay/supervisor/runtime.h"

#include "accel/record/xrt_abi.h"
#include "arch/abi.h"
#include "base/app/alloc.h"
#include "base/app/files/install.h"
#include "base/os/say.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY XRT_CORE_LIBRARY ".2"

static bool find_file(char path[PATH_MAX], const char *folder, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX && access(path, F_OK) == 0)
        return true;
    path[0] = 0;
    return false;
}

static bool find_under(struct runtime *runtime, const char *root)
{
    static const char *const folders[] = {
        ("usr/lib/" MULTIARCH), "opt/xilinx/xrt/lib", "usr/lib64", "usr/lib", "lib64", "lib", "."};
    char absolute[PATH_MAX];
    if (!root || !realpath(root, absolute))
        return false;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        if (find_file(runtime->folder, absolute, folders[i]) &&
            find_file(runtime->library, runtime->folder, LIBRARY)) {
            find_file(runtime->loader, runtime->folder, LOADER_NAME);
            debug(DEBUG_REPLAY, "replaying with %s", runtime->library);
            return true;
        }
    }
    debug(DEBUG_REPLAY, "%s has no " LIBRARY, absolute);
    return false;
}

static bool find_unpacked(struct runtime *runtime)
{
    char root[PATH_MAX];
    struct error absent;
    if (!install_find("xrt", root, &absent) || !find_under(runtime, root))
        return false;
    unsetenv("XILINX_XRT"); /* it would lead this XRT to another's plug-ins */
    return true;
}

bool runtime_choose(struct runtime *runtime, struct error *error)
{
    *runtime = (struct runtime){0};
#ifndef OBJECT_ENTRY
    return fail(error, "a replay of XRT needs x86-64 or AArch64");
#endif
    const char *root = getenv("WEFT_XRT"), *emulation = getenv("XCL_EMULATION_MODE");
    if (emulation && strstr(emulation, "_emu"))
        return fail(error, "XCL_EMULATION_MODE=%s would run host code out of the recorded xclbin",
                    emulation);
    if (root && *root)
        return find_under(runtime, root) ||
               fail(error, "no XRT: WEFT_XRT is %s, which has no " LIBRARY, root);
    /* The unpacked XRT has no no-op device. */
    bool wants_noop = emulation && strcmp(emulation, "noop") == 0;
    if ((wants_noop || !find_unpacked(runtime)) && !find_under(runtime, getenv("XILINX_XRT")) &&
        !find_under(runtime, "/opt/xilinx/xrt"))
        *runtime = (struct runtime){.library = LIBRARY};
    return true;
}
