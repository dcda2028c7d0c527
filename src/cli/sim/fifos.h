/* The depths of single FIFOs, as `weft sim` takes and finds them. */
#pragma once

#include "sim/run/size_fifos.h"

/* Fails if the settings name a FIFO that the kernel does not have. */
bool check_fifo_names(const struct mapping *mapping, struct error *error);
/* Sizes them, and if the kernel can complete, writes the fabric to `path`. The mapping's mesh must
 * be the only one that has its named settings. */
bool write_sized_fabric(struct fifo_sizing *sizing, const char *path, struct error *error);
