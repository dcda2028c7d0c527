/* What each descriptor is open on, and where it stands. One that was not seen to be opened is
 * looked up at its first use, so every way of closing one must be seen. No locks; errno is left
 * alone. */
#pragma once

#include "probe/core/fork.h"
#include "probe/core/radix.h"
#include "probe/storage/files.h"
#include "storage/record/op.h"

enum {
    CURRENT_OFFSET = -1,
};

struct descriptor {
    struct io_file *_Atomic file;
    _Atomic uint64_t offset;
    const void *_Atomic mover; /* the call that is moving the offset */
    /* While this equals sharing_count, nothing else moves the offset, so it is counted here rather
     * than asked of the kernel. */
    atomic_uint private_in;
    unsigned paired_in; /* likewise, if nothing but `partner` does */
    int fd, partner;
    bool appends;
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
/* From the kernel; or for a pipe, the bytes so far. */
uint64_t descriptor_offset(const struct descriptor *descriptor);
uint64_t descriptor_size(const struct descriptor *descriptor);

/* Finds the offset of a transfer, from before the call to after it. */
struct movement {
    struct descriptor *descriptor;
    uint64_t before;
    enum {
        MOVES_NOTHING,
        MOVES_OWN_OFFSET,
        MOVES_SHARED_OFFSET,
        MOVES_END_OF_FILE,
    } way;
    bool appends;
};

void movement_begin_unknown(struct movement *movement, bool has_offset);
void movement_end_unknown(const struct movement *movement, struct op *op);

/* On Linux, a write that appends does so whatever offset it is given. */
static inline void movement_begin(struct movement *movement, struct descriptor *descriptor,
                                  int64_t offset, bool appends)
{
    *movement = (struct movement){descriptor, (uint64_t)offset, MOVES_NOTHING, appends};
    if (offset == CURRENT_OFFSET || appends)
        movement_begin_unknown(movement, offset != CURRENT_OFFSET);
}

/* `op` has its length and error. */
static inline void movement_end(const struct movement *movement, struct op *op)
{
    op->offset = movement->before;
    if (movement->way != MOVES_NOTHING)
        movement_end_unknown(movement, op);
}
