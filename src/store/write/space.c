#include "store/write/space.h"

#include "base/os/rawio.h"
#include "base/range.h"
#include "store/write/append.h"
#include "store/write/stage.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/vfs.h>

enum {
    FIRST_LOOK = 32 << 10,
};

/* Of the nearest folder that exists already. */
static bool find_free_space(const char *path, uint64_t *size)
{
    struct statfs system = {0};
    struct file_name folder = folder_of(path);
    while (KERNEL(statfs, (uintptr_t)folder.path, (uintptr_t)&system) == -ENOENT && folder.path[1])
        folder = folder_of(folder.path);
    *size = system.f_bavail * (uint64_t)(system.f_frsize ?: system.f_bsize);
    return system.f_blocks > 0;
}

/* A rank cannot ask the others, and takes them all to be as large as itself. */
bool space_is_short(const struct destination *destination, enum space_share share,
                    _Atomic uint64_t *next_look)
{
    const struct rank_place *place = &destination->place;
    struct stage_sizes own = place->launch
                                 ? stage_sizes(destination)
                                 : (struct stage_sizes){.written = destination_size(destination)};
    uint64_t written = own.written * max_u64(place->node_count, 1), free,
             size = written + own.staged * max_u64(place->rank_count, 1);
    if (own.staged + own.written < FIRST_LOOK || size < atomic_load(next_look) ||
        !find_free_space(destination->path, &free))
        return false;
    uint64_t limit = (free + written) / 100 * share;
    atomic_store(next_look, size + range_size((struct range){size, limit}) / 4);
    return size >= limit;
}
