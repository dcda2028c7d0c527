/* What an xclbin is made from. */
#pragma once

#include "sim/kernel/kernel.h"

struct xclbin_contents {
    const struct kernel *kernels; /* at most MAX_KERNELS, with different names */
    unsigned kernel_count;
    bool for_module; /* the kernels take the module flow's leading arguments */
};
