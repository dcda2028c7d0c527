/* Finds the offset at which a call moved data, for a call that is not given one.
 *
 * The offset of a descriptor that only this process has is counted here. For a shared one the
 * kernel must be asked, before the call and after it, which can cost more than the call. So the
 * processes of one collector tell each other when they move one: each file has a watch in the
 * collector's page, which counts such calls. While that shows no other's, the offset is counted
 * too.
 *
 * A process that is not recorded tells nobody. So a descriptor is trusted only after many calls
 * have found it undisturbed, and is then verified ten times a millisecond and at its end. If that
 * fails, a gap says how many offsets are in doubt, and the kernel is asked from then on.
 *
 * No locks; errno is left alone. */
#pragma once

#include "probe/storage/descriptors.h"

enum {
    CURRENT_OFFSET = -1,
};

/* From before the call to after it. */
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
    bool is_calm;         /* nobody has moved the offset since the last call on this descriptor */
    uint32_t watched_in;  /* the epoch in which it joined the watch, or 0 */
    uint64_t watch_value; /* with this call under way */
};

/* For a call that moves the offset, where only the offset after it is wanted. One of the next two
 * must follow, and gives that. */
void movement_join(struct movement *movement, struct descriptor *descriptor);
uint64_t movement_leave(const struct movement *movement, uint64_t moved);
void movement_leave_at(const struct movement *movement, int64_t offset_or_failure);

uint64_t offset_now(struct descriptor *descriptor);
/* Before a descriptor is closed; before the process ends. */
void offset_verify(int fd);
void offsets_verify(void);

void movement_begin_unknown(struct movement *movement, bool has_offset);
void movement_end_unknown(const struct movement *movement, struct op *op);

/* On Linux, a write that appends does so whatever offset it is given. */
static inline void movement_begin(struct movement *movement, struct descriptor *descriptor,
                                  int64_t offset, bool appends)
{
    *movement = (struct movement){descriptor, (uint64_t)offset, .appends = appends};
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
