/* What each descriptor is open on, and where it stands. One that was not seen to be opened is
 * looked up at its first use, so every way of closing one must be seen. No locks; errno is left
 * alone. */
#pragma once

#include "probe/core/fork.h"
#include "probe/maps/radix.h"
#include "probe/storage/files.h"
#include "storage/record/op.h"

struct descriptor {
    struct io_file *_Atomic file;
    _Atomic uint64_t offset;
    const void *_Atomic mover; /* the call that is moving the offset */
    /* Calls that lost their turn and are still under way. One that took the descriptor for private
     * is on no watch, so nothing is trusted meanwhile. */
    atomic_int overtaken;
    /* While this equals sharing_count, nothing else moves the offset, so it is counted here rather
     * than asked of the kernel. */
    atomic_uint private_in;
    atomic_uint paired_in; /* likewise, if nothing but `partner` does */
    int fd, partner;
    bool appends;
    atomic_uchar watch;     /* for one that is shared: see probe/storage/offsets.h */
    atomic_uint unverified; /* the offsets that were counted since the kernel was last asked */
    struct calm {           /* these belong to the call that came first to the watch */
        uint64_t watch_value, verified_at;
        unsigned sharing_count;
        int calls; /* that found the offset where it had been left; negative once one did not */
    } calm;
};

extern struct radix descriptors;
__attribute__((cold)) struct descriptor *descriptor_look_up(int fd);

/* Never NULL, and neither is its file. */
static inline struct descriptor *descriptor_of(int fd)
{
    struct descriptor *known = radix_item(&descriptors, (uint32_t)fd, sizeof *known, false);
    return known && known->file && !vfork_doubts ? known : descriptor_look_up(fd);
}

void descriptor_opened(int fd, struct io_file *file, int flags);
void descriptor_copied(int fd, int copy);
/* Before it is closed, since afterwards another thread may have the number. Gives its file, or NULL
 * if it was never used. */
struct io_file *descriptor_forget(int fd);
bool descriptor_is_known(int fd);
/* The lowest from `fd` up that has been used, or -1. */
int descriptor_next(int fd);

/* For one that libc's streams or the kernel will move unseen. */
void descriptor_share(struct descriptor *descriptor);
bool descriptor_lacks_offset(const struct descriptor *descriptor);
/* From the kernel; or for a pipe, the bytes so far. */
uint64_t descriptor_offset(const struct descriptor *descriptor);
uint64_t descriptor_size(const struct descriptor *descriptor);
