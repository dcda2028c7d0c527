#include "replay/xrt/xrt.h"

#include "arch/arch.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ACCESS "NS0_11access_modeE"
#define EXT_ACCESS "NS1_11access_modeE"
#define FLAGS_AND_GROUP "NS0_5flagsEj"

static const struct {
    const char *name, *symbol;
} calls[XRT_CALL_COUNT] = {
    // clang-format off
    [DEVICE_AT_INDEX]        = {"xrt::device",     DEVICE_PREFIX "C1Ej"},
    [DEVICE_AT_ADDRESS]      = {"xrt::device",     DEVICE_PREFIX "C1E" A_STRING},
    [DEVICE_LEGACY_HANDLE]   = {"xclDeviceHandle", "_ZNK3xrt6devicecvPvEv"},
    [DEVICE_LOAD_XCLBIN]     = {"load_xclbin",     DEVICE_PREFIX "11load_xclbinERKNS_6xclbinE"},
    [DEVICE_REGISTER_XCLBIN] = {"register_xclbin", DEVICE_PREFIX "15register_xclbinERKNS_6xclbinE"},
    [XCLBIN_NEW]             = {"xrt::xclbin",     "_ZN3xrt6xclbinC1EPK4axlf"},
    [ELF_NEW]                = {"xrt::elf",        ELF_PREFIX "C1EPKvm"},
    [MODULE_NEW]             = {"xrt::module",     MODULE_PREFIX "C1E" AN_ELF},
    [MODULE_NAMED]           = {"xrt::module",     MODULE_PREFIX "C1E" AN_ELF A_STRING},

    [CONTEXT_OF_UUID]             = {"xrt::hw_context", CONTEXT_PREFIX "C1E" A_DEVICE A_UUID ACCESS},
    [CONTEXT_OF_UUID_AND_NUMBERS] = {"xrt::hw_context", CONTEXT_PREFIX "C1E" A_DEVICE A_UUID A_NUMBERS_MAP("SD_")},
    [CONTEXT_OF_UUID_AND_TEXTS]   = {"xrt::hw_context", CONTEXT_PREFIX "C1E" A_DEVICE A_UUID A_TEXTS_MAP("SD_")},
    [CONTEXT_OF_ELF]              = {"xrt::hw_context", CONTEXT_PREFIX "C1E" A_DEVICE AN_ELF},
    [CONTEXT_OF_ELF_AND_NUMBERS]  = {"xrt::hw_context", CONTEXT_PREFIX "C1E" A_DEVICE AN_ELF A_NUMBERS_MAP("SD_") ACCESS},
    [CONTEXT_OF_ELF_AND_TEXTS]    = {"xrt::hw_context", CONTEXT_PREFIX "C1E" A_DEVICE AN_ELF A_TEXTS_MAP("SD_") ACCESS},
    [CONTEXT_OF_NUMBERS]          = {"xrt::hw_context", CONTEXT_PREFIX "C1E" A_DEVICE A_NUMBERS_MAP("SA_") ACCESS},
    [CONTEXT_OF_TEXTS]            = {"xrt::hw_context", CONTEXT_PREFIX "C1E" A_DEVICE A_TEXTS_MAP("SA_") ACCESS},
    [CONTEXT_ADD_CONFIG]          = {"add_config",      CONTEXT_PREFIX "10add_configE" AN_ELF},
    [CONTEXT_UPDATE_QOS]          = {"update_qos",      CONTEXT_PREFIX "10update_qosE" A_NUMBERS_MAP("S7_")},

    [KERNEL_OF_DEVICE] = {"xrt::kernel",      KERNEL_PREFIX "C1E" A_DEVICE A_UUID A_STRING "NS0_14cu_access_modeE"},
    [KERNEL_OF_XCLBIN] = {"xrt::kernel",      KERNEL_PREFIX "C1E" A_CONTEXT A_STRING},
    [KERNEL_OF_MODULE] = {"xrt::ext::kernel", EXT_KERNEL_PREFIX "C1E" A_CONTEXT "RKNS_6moduleE" A_STRING},
    [KERNEL_OF_ELF]    = {"xrt::ext::kernel", EXT_KERNEL_PREFIX "C1E" A_CONTEXT A_STRING},

    [BO_OF_DEVICE]                  = {"xrt::bo",      BO_PREFIX "C1E" A_DEVICE "m" FLAGS_AND_GROUP},
    [BO_OF_DEVICE_OVER]             = {"xrt::bo",      BO_PREFIX "C1E" A_DEVICE "Pvm" FLAGS_AND_GROUP},
    [BO_OF_CONTEXT]                 = {"xrt::bo",      BO_PREFIX "C1E" A_CONTEXT "m" FLAGS_AND_GROUP},
    [BO_OF_CONTEXT_OVER]            = {"xrt::bo",      BO_PREFIX "C1E" A_CONTEXT "Pvm" FLAGS_AND_GROUP},
    [BO_OF_LEGACY_HANDLE]           = {"xrt::bo",      BO_PREFIX "C1EPvm" FLAGS_AND_GROUP},
    [BO_OF_LEGACY_HANDLE_OVER]      = {"xrt::bo",      BO_PREFIX "C1EPvS1_m" FLAGS_AND_GROUP},
    [EXT_BO_OF_DEVICE]              = {"xrt::ext::bo", EXT_BO_PREFIX "C1E" A_DEVICE "m"},
    [EXT_BO_OF_DEVICE_OVER]         = {"xrt::ext::bo", EXT_BO_PREFIX "C1E" A_DEVICE "Pvm"},
    [EXT_BO_WITH_ACCESS]            = {"xrt::ext::bo", EXT_BO_PREFIX "C1E" A_DEVICE "m" EXT_ACCESS},
    [EXT_BO_WITH_ACCESS_OVER]       = {"xrt::ext::bo", EXT_BO_PREFIX "C1E" A_DEVICE "Pvm" EXT_ACCESS},
    [EXT_BO_OF_CONTEXT]             = {"xrt::ext::bo", EXT_BO_PREFIX "C1E" A_CONTEXT "m"},
    [EXT_BO_OF_CONTEXT_WITH_ACCESS] = {"xrt::ext::bo", EXT_BO_PREFIX "C1E" A_CONTEXT "m" EXT_ACCESS},
    [BO_WITHIN]  = {"xrt::bo",          BO_PREFIX "C1ERKS0_mm"},
    [BO_MAP]     = {"xrt::bo::map",     BO_PREFIX "3mapEv"},
    [BO_SIZE]    = {"xrt::bo::size",    "_ZNK3xrt2bo4sizeEv"},
    [BO_ADDRESS] = {"xrt::bo::address", "_ZNK3xrt2bo7addressEv"},
    [BO_SYNC]    = {"xrt::bo::sync",    BO_PREFIX "4syncE18xclBOSyncDirectionmm"},
    [BO_WRITE]   = {"xrt::bo::write",   BO_PREFIX "5writeEPKvmm"},
    [BO_READ]    = {"xrt::bo::read",    BO_PREFIX "4readEPvmm"},
    [BO_COPY]    = {"xrt::bo::copy",    BO_PREFIX "4copyERKS0_mmm"},

    [RUN_NEW]           = {"xrt::run",               RUN_PREFIX "C1ERKNS_6kernelE"},
    [RUN_SET_SCALAR]    = {"xrt::run::set_arg",      RUN_PREFIX "16set_arg_at_indexEiPKvm"},
    [RUN_SET_BUFFER]    = {"xrt::run::set_arg",      RUN_PREFIX "16set_arg_at_indexEiRKNS_2boE"},
    [RUN_UPDATE_SCALAR] = {"xrt::run::update_arg",   RUN_PREFIX "19update_arg_at_indexEiPKvm"},
    [RUN_UPDATE_BUFFER] = {"xrt::run::update_arg",   RUN_PREFIX "19update_arg_at_indexEiRKNS_2boE"},
    [RUN_SCRATCHPAD]    = {"get_ctrl_scratchpad_bo", "_ZNK3xrt3run22get_ctrl_scratchpad_boEv"},
    [RUN_PACKET]        = {"get_ert_packet",         "_ZNK3xrt3run14get_ert_packetEv"},
    [RUN_START]         = {"xrt::run::start",        RUN_PREFIX "5startEv"},
    [RUN_WAIT]          = {"xrt::run::wait",         "_ZNK3xrt3run4waitE" A_DURATION},
    [RUN_WAIT_THROWING] = {"xrt::run::wait2",        "_ZNK3xrt3run5wait2E" A_DURATION},
    [RUN_STATE]         = {"xrt::run::state",        "_ZNK3xrt3run5stateEv"},
    [RUN_ABORT]         = {"xrt::run::abort",        RUN_PREFIX "5abortEv"},

    [RUNLIST_NEW]     = {"xrt::runlist",          RUNLIST_PREFIX "C1E" A_CONTEXT},
    [RUNLIST_ADD]     = {"xrt::runlist::add",     RUNLIST_PREFIX "3addERKNS_3runE"},
    [RUNLIST_RESET]   = {"xrt::runlist::reset",   RUNLIST_PREFIX "5resetEv"},
    [RUNLIST_EXECUTE] = {"xrt::runlist::execute", RUNLIST_PREFIX "7executeEv"},
    [RUNLIST_WAIT]    = {"xrt::runlist::wait",    "_ZNK3xrt7runlist4waitE" A_DURATION},
    [RUNLIST_STATE]   = {"xrt::runlist::state",   "_ZNK3xrt7runlist5stateEv"},
    // clang-format on
};

static xrt_function *functions[XRT_CALL_COUNT];
static char file[PATH_MAX];

bool xrt_open(const char *library, char *version, size_t version_size, struct error *error)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_GLOBAL);
    struct link_map *map;
    if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0)
        return fail(error, "no XRT: %s; install it, run `make deps`, or set WEFT_XRT", dlerror());
    /* Preloaded libraries come first, as for any program. */
    for (size_t i = 0; i < XRT_CALL_COUNT; i++)
        functions[i] = (xrt_function *)dlsym(RTLD_DEFAULT, calls[i].symbol);
    snprintf(version, version_size, "%s", realpath(map->l_name, file) ? xrt_version_of(file) : "");
    return true;
}

bool xrt_has(enum xrt_call call)
{
    return functions[call];
}

static bool returns_object(enum xrt_call call)
{
    return call == DEVICE_LOAD_XCLBIN || call == DEVICE_REGISTER_XCLBIN || call == RUN_SCRATCHPAD;
}

bool xrt_call(enum xrt_call call, const word arguments[CALL_WORDS], word *result,
              struct error *error)
{
    if (!functions[call])
        return fail(error,
                    "%s is too old: it lacks this form of %s; run `make deps`, or set WEFT_XRT",
                    file, calls[call].name);
    const word *a = arguments;
    word unused;
    const char *thrown =
        returns_object(call)
            ? edge_call(call_for_object,
                        WORDS(a[0], a[1], a[2], a[3], a[4], a[5], a[6], (word)functions[call]),
                        &unused)
            : edge_call(functions[call], arguments, result ? result : &unused);
    /* XRT's text goes on with health data over many lines. */
    return !thrown || fail(error, "%s: %.*s", calls[call].name, (int)strcspn(thrown, "\n"), thrown);
}
