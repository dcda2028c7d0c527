#include "store/write/ring.h"

#include "base/os/rawio.h"
#include "base/range.h"
#include "store/format/chunk.h"
#include "store/write/append.h"

#include <inttypes.h>
#include <stdio.h>

static struct file_name name_of(const struct ring *ring, const struct destination *destination,
                                uint32_t turn)
{
    struct file_name name;
    snprintf(name.path, sizeof name.path, "%s.%016" PRIx64 ".last%u", destination->path,
             ring->stream, turn % 2);
    return name;
}

/* A chunk that a kill tore is overwritten by the next. */
bool ring_append(struct ring *ring, const struct destination *destination, const void *chunk,
                 size_t size, struct error *error)
{
    struct file_name name = name_of(ring, destination, ring->turn);
    _Atomic uint64_t *used = &ring->sizes[ring->turn % 2];
    int fd = destination_open(destination, name.path, O_WRONLY | O_CREAT | O_NOFOLLOW);
    if (fd >= 0)
        KERNEL(lseek, fd, *used, SEEK_SET);
    if (!destination_write(fd, chunk, size))
        return fail_errno(error, "cannot write %s", name.path);
    *used += size;
    return true;
}

void ring_turn(struct ring *ring, const struct destination *destination)
{
    uint32_t next = ring->turn + 1;
    ring->sizes[next % 2] = 0;
    raw_unlink(name_of(ring, destination, next).path);
    ring->turn = next;
}

/* The descriptor is not held while the chunk is appended. */
static bool read_chunk(const char *path, uint64_t offset, uint8_t *workspace, size_t workspace_size,
                       struct chunk_header *chunk)
{
    int fd = raw_open(path, O_RDONLY | O_NOFOLLOW);
    bool is_read =
        fd >= 0 && raw_read_at(fd, workspace, CHUNK_HEADER_SIZE, offset) == CHUNK_HEADER_SIZE &&
        chunk_parse_header(cursor_over(workspace, CHUNK_HEADER_SIZE), chunk) &&
        chunk_size(chunk) <= workspace_size &&
        raw_read_at(fd, workspace, chunk_size(chunk), offset) == (ssize_t)chunk_size(chunk);
    if (fd >= 0)
        raw_close(fd);
    return is_read;
}

bool ring_flush(const struct ring *ring, const struct destination *destination, uint8_t *workspace,
                size_t workspace_size, uint32_t counts[RING_LANES], struct error *error)
{
    uint32_t firsts[RING_LANES] = {0};
    bool has_lost_some = false;
    for (uint32_t age = 2; age-- > 0;) {
        struct file_name name = name_of(ring, destination, ring->turn - age);
        struct chunk_header chunk;
        for (uint64_t at = 0; at < ring->sizes[(ring->turn - age) % 2]; at += chunk_size(&chunk)) {
            if (!read_chunk(name.path, at, workspace, workspace_size, &chunk) ||
                !ring_has_lane(ring, chunk.lane)) {
                has_lost_some = true;
                break;
            }
            size_t lane = chunk.lane - ring->first_lane;
            firsts[lane] = counts[lane] ? firsts[lane] : chunk.sequence;
            counts[lane] = (uint32_t)max_u64(counts[lane], chunk.sequence - firsts[lane] + 1);
            chunk_renumber(chunk, chunk.sequence - firsts[lane], workspace);
            if (!destination_append(destination, workspace, chunk_size(&chunk), error))
                return false;
        }
    }
    counts[0] += has_lost_some; /* readers then see that something is missing */
    return true;
}

void ring_remove(const struct ring *ring, const struct destination *destination)
{
    for (uint32_t turn = 0; ring->first_lane && turn < 2; turn++)
        raw_unlink(name_of(ring, destination, turn).path);
}
