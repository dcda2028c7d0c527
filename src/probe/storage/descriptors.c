#include "probe/storage/descriptors.h"

#include "base/os/rawio.h"
#include "base/range.h"
#include "probe/core/core.h"

struct radix descriptors;
static atomic_int highest = -1;

/* The table is the parent's, so a vfork's child has none. */
static struct descriptor *entry_for(int fd, bool creates)
{
    if (fd < 0 || is_vfork_child())
        return NULL;
    struct descriptor *entry = radix_item(&descriptors, (uint32_t)fd, sizeof *entry, creates);
    if (creates && !entry)
        probe_lacks_memory();
    for (int seen = highest;
         creates && seen < fd && !atomic_compare_exchange_weak(&highest, &seen, fd);)
        continue;
    return entry;
}

static void fill(struct descriptor *entry, int fd, struct io_file *file, bool appends,
                 uint64_t offset)
{
    atomic_store_explicit(&entry->offset, offset, memory_order_relaxed);
    atomic_store_explicit(&entry->mover, NULL, memory_order_relaxed);
    atomic_store_explicit(&entry->private_in, 0, memory_order_relaxed);
    entry->paired_in = 0;
    entry->fd = fd;
    entry->appends = appends;
    atomic_store_explicit(&entry->file, file, memory_order_release);
}

struct descriptor *descriptor_look_up(int fd)
{
    static __thread struct descriptor passing[2]; /* a call has at most two */
    static __thread unsigned turn;
    struct descriptor *entry = entry_for(fd, false);
    if (entry && entry->file)
        return entry;
    struct io_file *file = fd >= 0 && probe_settings() ? file_behind(fd) : NULL;
    entry = file ? entry_for(fd, true) : NULL;
    if (!entry)
        entry = &passing[turn++ % 2];
    bool appends = file && file->number && KERNEL(fcntl, fd, F_GETFL) & O_APPEND;
    fill(entry, fd, file ? file : &excluded_file, appends, 0);
    return entry;
}

void descriptor_opened(int fd, struct io_file *file, int flags)
{
    file_examine(file, fd);
    struct descriptor *entry = entry_for(fd, true);
    if (!entry)
        return;
    fill(entry, fd, file, flags & O_APPEND, 0);
    atomic_store_explicit(&entry->private_in, sharing_count, memory_order_relaxed);
}

static struct descriptor *partner_of(const struct descriptor *descriptor)
{
    struct descriptor *partner =
        descriptor->paired_in ? entry_for(descriptor->partner, false) : NULL;
    return partner && partner->paired_in && partner->partner == descriptor->fd ? partner : NULL;
}

void descriptor_share(struct descriptor *descriptor)
{
    descriptor->private_in = descriptor->paired_in = 0;
}

/* Shells and dd move a descriptor by copying it and closing the first, which leaves it private. */
void descriptor_copied(int fd, int copy)
{
    struct descriptor *original = descriptor_of(fd), *entry = entry_for(copy, true);
    unsigned private_in = original->private_in;
    descriptor_share(original);
    if (!entry)
        return;
    fill(entry, copy, original->file, original->appends, original->offset);
    original->paired_in = entry->paired_in = private_in;
    original->partner = copy;
    entry->partner = fd;
}

struct io_file *descriptor_forget(int fd)
{
    struct descriptor *entry = entry_for(fd, false);
    struct io_file *file = entry ? entry->file : NULL;
    if (!file)
        return NULL;
    struct descriptor *partner = partner_of(entry);
    if (partner && file->number && partner->paired_in == sharing_count) {
        partner->offset = descriptor_offset(partner);
        partner->private_in = partner->paired_in;
        partner->paired_in = 0;
    }
    entry->paired_in = 0;
    entry->file = NULL;
    return file;
}

bool descriptor_is_known(int fd)
{
    const struct descriptor *entry = entry_for(fd, false);
    return entry && entry->file;
}

int descriptor_next(int fd)
{
    while (fd >= 0 && fd <= highest) {
        const struct descriptor *entry = entry_for(fd, false);
        if (entry && entry->file)
            return fd;
        fd = (entry ? fd : fd | (RADIX_LEAF_ITEMS - 1)) + 1;
    }
    return -1;
}

static bool lacks_offset(const struct descriptor *descriptor)
{
    const struct io_file *file = descriptor->file;
    return !file || file == &nameless_file || file->has_no_offset;
}

uint64_t descriptor_offset(const struct descriptor *descriptor)
{
    long offset = lacks_offset(descriptor) ? -1 : KERNEL(lseek, descriptor->fd, 0, SEEK_CUR);
    return offset < 0 ? descriptor->offset : (uint64_t)offset;
}

uint64_t descriptor_size(const struct descriptor *descriptor)
{
    struct stat status = {0};
    return lacks_offset(descriptor) || KERNEL(fstat, descriptor->fd, (uintptr_t)&status) != 0
               ? descriptor->offset
               : (uint64_t)status.st_size;
}

void movement_begin_unknown(struct movement *movement, bool has_offset)
{
    struct descriptor *descriptor = movement->descriptor;
    bool is_private = !has_offset && descriptor->private_in == sharing_count;
    if (is_private && !atomic_exchange(&descriptor->mover, movement)) {
        movement->way = MOVES_OWN_OFFSET;
        movement->before = descriptor->offset;
        return;
    }
    if (is_private) /* two threads at once */
        descriptor_share(descriptor);
    movement->way = has_offset ? MOVES_END_OF_FILE : MOVES_SHARED_OFFSET;
    movement->before =
        movement->appends ? descriptor_size(descriptor) : descriptor_offset(descriptor);
}

void movement_end_unknown(const struct movement *movement, struct op *op)
{
    struct descriptor *descriptor = movement->descriptor;
    uint64_t moved = op->error ? 0 : op->length, after = movement->before + moved;
    if (movement->way != MOVES_END_OF_FILE)
        atomic_store_explicit(&descriptor->offset, after, memory_order_relaxed);
    bool is_own = movement->way == MOVES_OWN_OFFSET;
    if (moved && (!is_own || movement->appends))
        after = movement->way == MOVES_END_OF_FILE ? descriptor_size(descriptor)
                                                   : descriptor_offset(descriptor);
    if (is_own && movement->appends)
        descriptor->offset = after;
    op->offset = range_size((struct range){moved, after});
    bool is_exact = is_own ? atomic_exchange(&descriptor->mover, NULL) == movement
                           : op->offset == movement->before;
    op->flags |= is_exact ? 0 : OP_IS_APPROXIMATE;
}
