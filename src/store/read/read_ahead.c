#include "store/read/read_ahead.h"

#include "base/app/alloc.h"
#include "base/range.h"

#include <errno.h>
#include <unistd.h>

enum {
    LEAST_READ = 4 << 10,
};

bool read_exactly(int fd, void *data, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;) {
        errno = ENODATA;
        ssize_t got = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));
        if (got <= 0 && errno != EINTR)
            return false;
        done += got > 0 ? (size_t)got : 0;
    }
    return true;
}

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
