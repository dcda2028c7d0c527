/* Where a file lies on Lustre. Leaves errno alone. */
#pragma once

#include "probe/storage/file.h"

/* `device` is 0 if it is not known. */
void layout_examine(struct io_file *file, int fd, uint64_t device);
