#include "store/read_ahead.h"

#include "base/alloc.h"
#include "store/scan.h"

#include <unistd.h>

enum {
    LEAST_READ = 4 << 10,
};

const uint8_t *read_ahead(struct read_ahead *window, int fd, uint64_t offset, size_t size)
{
    struct bytes *held = &window->held;
    if (held->size && offset >= window->offset &&
        fits_within(offset - window->offset, size, held->size))
        return held->data + (offset - window->offset);
    held->size = 0;
    require_memory(bytes_extend(held, max_u64(size, LEAST_READ)));
    ssize_t got = size < LEAST_READ ? pread(fd, held->data, LEAST_READ, (off_t)offset) : -1;
    window->offset = offset;
    held->size = got >= (ssize_t)size ? (size_t)got : size;
    if (got >= (ssize_t)size || read_exactly(fd, held->data, size, offset))
        return held->data;
    held->size = 0;
    return NULL;
}
