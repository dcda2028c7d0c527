/* Writes an xclbin for the NPU, whose device images are weft's kernels. */
#pragma once

#include "base/containers/bytes.h"
#include "formats/xclbin/contents.h"

/* Fills the empty `file`; check its `failed`. */
void xclbin_write(const struct xclbin_contents *contents, struct bytes *file);
