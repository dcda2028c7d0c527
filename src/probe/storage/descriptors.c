#include "probe/storage/descriptors.h"

#include "base/os/rawio.h"
#include "probe/core/core.h"

struct radix descriptors;
static atomic_int highest = -1;

/* The table is the parent's, so a vfork's child has none. */
static struct descriptor *entry_for(int fd, bool creates)
{
    if (fd < 0 || is_vfork_child())
        return NULL;
    struct descriptor *entry = radix_item(&descriptors, (uint32_t)fd, sizeof *entry, creates);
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
    atomic_store_explicit(&entry->overtaken, 0, memory_order_relaxed);
    atomic_store_explicit(&entry->private_in, 0, memory_order_relaxed);
    atomic_store_explicit(&entry->watch, 0, memory_order_relaxed);
    atomic_store_explicit(&entry->unverified, 0, memory_order_relaxed);
    entry->calm = (struct calm){0};
    entry->paired_in = 0;
    entry->fd = fd;
    entry->appends = appends;
    file_release(atomic_exchange(&entry->file, file_hold(file)));
}

struct descriptor *descriptor_look_up(int fd)
{
    static __thread struct descriptor passing[2]; /* a call has at most two */
    static __thread unsigned turn;
    struct descriptor *entry = entry_for(fd, false);
    if (entry && entry->file)
        return entry;
    struct io_file *file = fd >= 0 && probe_settings() ? file_behind(fd) : NULL;
    entry = file && file != &missed_file ? entry_for(fd, true) : NULL;
    if (!entry)
        entry = &passing[turn++ % 2];
    bool appends = file && file->number && KERNEL(fcntl, fd, F_GETFL) & O_APPEND;
    fill(entry, fd, file ? file : &excluded_file, appends, 0);
    return entry;
}

void descriptor_opened(int fd, struct io_file *file, int flags)
{
    struct descriptor *entry = entry_for(fd, true);
    if (!entry)
        return;
    fill(entry, fd, file == &missed_file ? NULL : file, flags & O_APPEND, 0);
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
    file_release(atomic_exchange(&entry->file, NULL));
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

bool descriptor_lacks_offset(const struct descriptor *descriptor)
{
    const struct io_file *file = descriptor->file;
    return !file || file == &nameless_file || file->has_no_offset;
}

uint64_t descriptor_offset(const struct descriptor *descriptor)
{
    long offset =
        descriptor_lacks_offset(descriptor) ? -1 : KERNEL(lseek, descriptor->fd, 0, SEEK_CUR);
    static atomic_bool has_said;
    if (offset == -EPERM && kernel_filter && !descriptor_lacks_offset(descriptor) &&
        !atomic_exchange(&has_said, true))
        probe_state_gap("a process that had confined itself with seccomp could not ask for shared "
                        "offsets, so they are shown as if nobody else moved them");
    return offset < 0 ? descriptor->offset : (uint64_t)offset;
}

uint64_t descriptor_size(const struct descriptor *descriptor)
{
    struct stat status = {0};
    return descriptor_lacks_offset(descriptor) ||
                   KERNEL(fstat, descriptor->fd, (uintptr_t)&status) != 0
               ? descriptor->offset
               : (uint64_t)status.st_size;
}
