/* Writes an xclbin for the NPU, whose device images are weft's kernels. */
#pragma once

#include "base/bytes.h"
#include "sim/kernel.h"

struct xclbin_contents {
    const struct kernel *kernels; /* at most MAX_KERNELS, with different names */
    unsigned kernel_count;
    bool for_module; /* the kernels take the module flow's leading arguments */
};

/* Fills the empty `file`; check its `failed`. */
void xclbin_write(const struct xclbin_contents *contents, struct bytes *file);
