/* Reads pieces of a file that often lie close together, with few system calls. Zeroed is empty. */
#pragma once

#include "base/containers/bytes.h"

struct read_ahead {
    struct bytes held;
    uint64_t offset;
};

/* Exactly `size` bytes, valid until the next call; or NULL, with errno ENODATA at the file's end.
 * Set `held.size` to 0 before turning to another file. */
const uint8_t *read_ahead(struct read_ahead *window, int fd, uint64_t offset, size_t size);

/* Reads exactly `size` bytes; at the end of the file, fails with errno ENODATA. */
bool read_exactly(int fd, void *data, size_t size, uint64_t offset);
