/* The observers that the rows in symbols.c name, by the file that defines them. */
#pragma once

#include "probe/xrt/call.h"

enum {
    KERNEL_IS_SHARED = 1 << 8, /* in a row's mode, where no argument gives the access */
};

/* setup.c */
extern const struct observer opens_device, closes_handle, loads_xclbin, makes_elf, makes_module,
    makes_context, adds_config, updates_qos, makes_kernel, is_gap;
/* buffers.c */
extern const struct observer makes_buffer, makes_sub_buffer, imports_buffer, gets_scratchpad,
    gets_address;
/* transfers.c */
extern const struct observer syncs, writes, reads, copies;
/* runs.c */
extern const struct observer makes_run, makes_runlist, sets_scalar, sets_buffer, adds_run,
    resets_runlist, gets_packet;
/* frames.c */
extern const struct observer starts, waits, polls_done, adds_callback;
