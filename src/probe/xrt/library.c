#include "probe/xrt/library.h"

#include "base/os/say.h"
#include "probe/core/core.h"
#include "probe/loader/binding.h"
#include "probe/xrt/loaded.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

const struct xrt_library *xrt;
static _Atomic bool cannot_load;

static const char *const helper_symbols[XRT_HELPER_COUNT] = {
    [XRT_BUFFER_ADDRESS] = "_ZNK3xrt2bo7addressEv",
    [XRT_BUFFER_COPY] = BO_PREFIX "4copyERKS0_mmm",
    [XRT_BUFFER_NEW] = BO_PREFIX "C1EPvmNS0_5flagsEj",
    [XRT_BUFFER_READ] = BO_PREFIX "4readEPvmm",
    [XRT_BUFFER_SYNC] = BO_PREFIX "4syncE18xclBOSyncDirectionmm",
    [XRT_BUFFER_FROM_HANDLE] = "_ZN3xrt2boC1EPv",
    [XRT_BUFFER_MAP] = "_ZN3xrt2bo3mapEv",
    [XRT_BUFFER_SIZE] = "_ZNK3xrt2bo4sizeEv",
    [XRT_DEVICE_INFO] = "_ZNK3xrt6device12get_info_stdENS_4info6deviceERKNS_6detail3abiE",
    [XRT_DEVICE_LEGACY_HANDLE] = "_ZNK3xrt6devicecvPvEv",
    [XRT_KERNEL_GROUP] = "_ZNK3xrt6kernel8group_idEi",
    [XRT_KERNEL_PARAMETERS] = "_ZN8xrt_core10kernel_int8get_argsERKN3xrt6kernelE",
    [XRT_RUN_ADD_CALLBACK] = "_ZN3xrt3run12add_callbackE13ert_cmd_stateSt8functionIFvPKvS1_PvEES5_",
    [XRT_RUN_PACKET] = "_ZNK3xrt3run14get_ert_packetEv",
    [XRT_XCLBIN_BYTES] = "_ZNK3xrt6xclbin8get_axlfEv",
    [XRT_XCLBIN_HANDLE_BYTES] = "_ZN8xrt_core10xclbin_int8get_axlfEPv",
};

static void read_version(struct xrt_library *library)
{
    struct library_search core = {.name = XRT_CORE_LIBRARY};
    char file[PATH_MAX];
    static struct real resolve = {.name = "realpath"}; /* which must not be recorded */
    if (find_loaded(&core) && real_function(&resolve)((word)core.path, file))
        snprintf(library->version, sizeof library->version, "%.31s", xrt_version_of(file));
}

static const struct edge *load_edge(struct error *error)
{
    void *library = dlopen(probe_neighbour("libweft-xrt-edge.so").path, RTLD_NOW | RTLD_LOCAL);
    const struct edge *edge = library ? dlsym(library, "weft_xrt_edge") : NULL;
    if (!edge)
        error_set(error, "cannot record XRT: %s", dlerror());
    return edge;
}

static bool load(struct error *error)
{
    struct xrt_library *library = calloc(1, sizeof *library);
    if (!library)
        return fail(error, "out of memory");
    library->edge = load_edge(error);
    library->read_software_device = dlsym(RTLD_DEFAULT, DEVICE_READER_NAME);
    for (size_t i = 0; i < XRT_HELPER_COUNT; i++)
        library->helpers[i] = xrt_find(helper_symbols[i]);
    read_version(library);
    request_read(&library->request);
    debug(DEBUG_XRT, "the program uses XRT %s",
          *library->version ? library->version : "of no known version");

    /* Threads race here rather than wait, since one of them may hold the loader's lock. */
    const struct xrt_library *none = NULL;
    bool has_edge = library->edge;
    if (!has_edge || !__atomic_compare_exchange_n(&xrt, &none, library, false, __ATOMIC_ACQ_REL,
                                                  __ATOMIC_ACQUIRE))
        free(library);
    return has_edge;
}

bool xrt_load(void)
{
    if (__atomic_load_n(&xrt, __ATOMIC_ACQUIRE))
        return true;
    int saved_errno = errno;
    struct error error;
    bool loaded = !cannot_load && load(&error);
    if (loaded) {
        xrt_state_unseen_use();
    } else if (!atomic_exchange(&cannot_load, true) && probe_enter()) {
        probe_stop(&error);
        probe_leave();
    }
    errno = saved_errno;
    return loaded;
}

void xrt_state_unseen_use(void)
{
    struct library_search opencl = {.name = "libxilinxopencl.so"},
                          core = {.name = XRT_CORE_LIBRARY};
    bool has_opencl = find_loaded(&opencl), is_silent = !xrt && find_loaded(&core);
    if ((!has_opencl && !is_silent) || !probe_enter())
        return;
    if (has_opencl)
        probe_gap("XRT's OpenCL library was loaded; its transfers and kernels are not recorded");
    else
        probe_gap("XRT was loaded, but none of its calls were seen; calls made through "
                  "the xcl API are not recorded");
    probe_leave();
}

word xrt_ask(enum xrt_helper question, struct handle object)
{
    word answer;
    return xrt->edge->try_call(xrt->helpers[question], WORDS((word)&object), &answer) ? answer : 0;
}
