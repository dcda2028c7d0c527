/* The XRT functions that a replay calls, in whichever version is at hand. */
#pragma once

#include "base/error.h"
#include "replay/xrt/edge.h"

enum xrt_call {
    DEVICE_AT_INDEX,
    DEVICE_AT_ADDRESS,
    DEVICE_LEGACY_HANDLE,
    DEVICE_LOAD_XCLBIN, /* room for the UUID comes first */
    DEVICE_REGISTER_XCLBIN,
    XCLBIN_NEW,
    ELF_NEW,
    MODULE_NEW,
    MODULE_NAMED,
    CONTEXT_OF_UUID,
    CONTEXT_OF_UUID_AND_NUMBERS,
    CONTEXT_OF_UUID_AND_TEXTS,
    CONTEXT_OF_ELF,
    CONTEXT_OF_ELF_AND_NUMBERS,
    CONTEXT_OF_ELF_AND_TEXTS,
    CONTEXT_OF_NUMBERS,
    CONTEXT_OF_TEXTS,
    CONTEXT_ADD_CONFIG,
    CONTEXT_UPDATE_QOS,
    KERNEL_OF_DEVICE,
    KERNEL_OF_XCLBIN,
    KERNEL_OF_MODULE,
    KERNEL_OF_ELF,
    /* Each of these is followed by the same over user memory. */
    BO_OF_DEVICE,
    BO_OF_DEVICE_OVER,
    BO_OF_CONTEXT,
    BO_OF_CONTEXT_OVER,
    BO_OF_LEGACY_HANDLE,
    BO_OF_LEGACY_HANDLE_OVER,
    EXT_BO_OF_DEVICE,
    EXT_BO_OF_DEVICE_OVER,
    EXT_BO_WITH_ACCESS,
    EXT_BO_WITH_ACCESS_OVER,

    EXT_BO_OF_CONTEXT,
    EXT_BO_OF_CONTEXT_WITH_ACCESS,
    BO_WITHIN,
    BO_MAP,
    BO_SIZE,
    BO_ADDRESS,
    BO_SYNC,
    BO_WRITE,
    BO_READ,
    BO_COPY,
    RUN_NEW,
    RUN_SET_SCALAR,
    RUN_SET_BUFFER,
    RUN_UPDATE_SCALAR,
    RUN_UPDATE_BUFFER,
    RUN_SCRATCHPAD, /* room for the buffer comes first */
    RUN_PACKET,
    RUN_START,
    RUN_WAIT,
    RUN_WAIT_THROWING,
    RUN_STATE,
    RUN_ABORT,
    RUNLIST_NEW,
    RUNLIST_ADD,
    RUNLIST_RESET,
    RUNLIST_EXECUTE,
    RUNLIST_WAIT,
    RUNLIST_STATE,
    XRT_CALL_COUNT,
};

/* Also gives its version, as far as its file's name tells. */
bool xrt_open(const char *library, char *version, size_t version_size, struct error *error);
bool xrt_has(enum xrt_call call);
/* Fails with XRT's own text if it throws. `result` may be NULL. */
bool xrt_call(enum xrt_call call, const word arguments[CALL_WORDS], word *result,
              struct error *error);
