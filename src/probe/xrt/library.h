/* The XRT that this process has loaded, whichever version and however it came in. Nothing here may
 * be called while inside the probe, because the dynamic loader has a lock of its own. */
#pragma once

#include "probe/xrt/edge.h"
#include "probe/xrt/request.h"

/* XRT functions that the probe calls for its own questions. Any may be NULL. */
enum xrt_helper {
    XRT_BUFFER_ADDRESS,
    XRT_BUFFER_COPY,
    XRT_BUFFER_FROM_HANDLE,
    XRT_BUFFER_MAP,
    XRT_BUFFER_NEW,
    XRT_BUFFER_READ,
    XRT_BUFFER_SIZE,
    XRT_BUFFER_SYNC,
    XRT_DEVICE_INFO,
    XRT_DEVICE_LEGACY_HANDLE,
    XRT_KERNEL_GROUP,
    XRT_KERNEL_PARAMETERS,
    XRT_RUN_ADD_CALLBACK,
    XRT_RUN_PACKET,
    XRT_XCLBIN_BYTES,
    XRT_XCLBIN_HANDLE_BYTES,
    XRT_HELPER_COUNT,
};

struct xrt_library {
    const struct edge *edge;
    xrt_function *helpers[XRT_HELPER_COUNT];
    char version[32];
    struct capture_request request;
    device_reader *read_software_device; /* NULL on any other */
};

/* Set once xrt_load has succeeded. */
extern const struct xrt_library *xrt;

/* False if XRT's calls cannot be recorded; the recording then says so. */
bool xrt_load(void);

/* States, as gaps, the signs that XRT is used in ways that pass the hooks by. */
void xrt_state_unseen_use(void);

/* Asks XRT about an object, from inside the probe. 0 if it has no answer. */
word xrt_ask(enum xrt_helper question, struct handle object);
