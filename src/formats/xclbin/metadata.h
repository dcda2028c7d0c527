/* The XML in an xclbin that describes each kernel's arguments, and the facts that the binary
 * sections must agree with. */
#pragma once

#include "base/containers/bytes.h"
#include "formats/xclbin/contents.h"

enum {
    UNIT_ADDRESS_RANGE = 0x1000,
};

/* Each kernel has one compute unit, named as here after the kernel's index. */
#define UNIT_NAME_FORMAT "unit%u"

static inline unsigned unit_address(unsigned kernel)
{
    return (kernel + 1) * UNIT_ADDRESS_RANGE;
}

/* What ties a kernel to its image in the AIE partition. */
static inline unsigned kernel_id(unsigned kernel)
{
    return 0x100 + kernel;
}

/* An argument as XRT sees it. */
struct xclbin_argument {
    struct identifier name;
    const char *type;
    unsigned offset, size;
    bool is_buffer;
};

/* Describes argument `index` of a kernel; false past the last. */
bool xclbin_argument(const struct xclbin_contents *contents, unsigned kernel, unsigned index,
                     struct xclbin_argument *argument);

void xclbin_write_metadata(const struct xclbin_contents *contents, struct bytes *xml);
