#include "probe/storage/offsets.h"

#include "base/os/rawio.h"
#include "base/os/threads.h"
#include "base/range.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/storage/ticks.h"

/* A watch counts the calls that have ended, above those that are under way. */
#define ONE_ENDED (1ULL << 32)

enum {
    PROBATION_CALLS = 256,
    VERIFY_EVERY_NS = 100000,
    TURN_PATIENCE_NS = 100000,
    TURN_POLL_NS = 2000,
};

/* By its inode, since processes may know a file by different names. */
static _Atomic uint64_t *watch_of(struct descriptor *descriptor)
{
    struct collector *collector = probe_collector();
    if (collector && !descriptor->watch) {
        struct statx status = {0};
        KERNEL(statx, descriptor->fd, (uintptr_t) "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO,
               (uintptr_t)&status);
        descriptor->watch = 1 + status.stx_ino % (OFFSET_WATCHES - 1);
    }
    size_t watch = atomic_load(&descriptor->watch);
    return collector ? &collector->watches[watch] : NULL;
}

static void join_watch(struct movement *movement)
{
    struct descriptor *descriptor = movement->descriptor;
    uint32_t epoch = descriptor_lacks_offset(descriptor) ? 0 : probe_epoch() ?: probe_begin();
    _Atomic uint64_t *watch = epoch ? watch_of(descriptor) : NULL;
    if (!watch)
        return;
    uint64_t seen = atomic_fetch_add(watch, 1);
    movement->watched_in = epoch;
    movement->watch_value = seen + 1;
    if (seen % ONE_ENDED > 0)
        return;
    struct calm *calm = &descriptor->calm;
    if (calm->sharing_count != sharing_count) /* a new holder must earn trust anew */
        *calm = (struct calm){.sharing_count = sharing_count, .calls = calm->calls < 0 ? -1 : 0};
    bool has_stray = descriptor->overtaken;
    movement->is_calm = seen == calm->watch_value && seen && !has_stray && !descriptor->appends &&
                        !movement->appends;
    calm->watch_value = has_stray ? 0 : seen + ONE_ENDED;
}

/* A signal handler may have forked meanwhile, and the child lacks the page. */
static _Atomic uint64_t *joined_watch(const struct movement *movement)
{
    return movement->watched_in && movement->watched_in == probe_epoch()
               ? watch_of(movement->descriptor)
               : NULL;
}

static void state_doubt(void *context)
{
    const struct descriptor *descriptor = context;
    const struct io_file *file = descriptor->file;
    if (!file || !probe_enter())
        return;
    probe_gap("something that is not recorded moved the offset in %.300s, so up to %u of the "
              "offsets shown for it may be wrong",
              file->name, descriptor->unverified);
    probe_leave();
}

static uint64_t find_shared_offset(const struct movement *movement, uint64_t expected)
{
    struct descriptor *descriptor = movement->descriptor;
    struct calm *calm = &descriptor->calm;
    const _Atomic uint64_t *watch = movement->is_calm ? joined_watch(movement) : NULL;
    bool is_calm = watch && *watch == movement->watch_value;
    unsigned unverified = atomic_load_explicit(&descriptor->unverified, memory_order_relaxed);
    atomic_store_explicit(&descriptor->offset, expected, memory_order_relaxed);
    if (is_calm && calm->calls >= PROBATION_CALLS &&
        ticks_now() - calm->verified_at < VERIFY_EVERY_NS) {
        atomic_store_explicit(&descriptor->unverified, unverified + 1, memory_order_relaxed);
        return expected;
    }
    uint64_t actual = descriptor_offset(descriptor);
    if (is_calm && *watch == movement->watch_value) {
        if (actual != expected && unverified)
            run_on_private_stack(state_doubt, descriptor);
        calm->calls += calm->calls >= 0 && calm->calls < PROBATION_CALLS;
        calm->calls = actual == expected ? calm->calls : -1;
        calm->verified_at = ticks_now();
    }
    atomic_store_explicit(&descriptor->unverified, 0, memory_order_relaxed);
    atomic_store_explicit(&descriptor->offset, actual, memory_order_relaxed);
    return actual;
}

/* The kernel lets one call at a time move a file's offset, so threads lose nothing by waiting for
 * their turns here. The wait is short, since the other may be this thread, under a signal handler.
 */
static bool take_turn(struct movement *movement)
{
    struct descriptor *descriptor = movement->descriptor;
    for (uint64_t deadline = 0;
         !is_single_threaded() && tick_scale && !descriptor_lacks_offset(descriptor);) {
        const void *mover = descriptor->mover;
        if (!mover && atomic_compare_exchange_strong(&descriptor->mover, &mover, movement))
            return true;
        uint64_t now = ticks_now();
        deadline = deadline ?: now + TURN_PATIENCE_NS;
        if (now > deadline)
            break;
        while (ticks_now() - now < TURN_POLL_NS) /* each look takes the cache line from the other */
            continue;
    }
    bool is_alone = !atomic_exchange(&descriptor->mover, movement);
    if (!is_alone)
        descriptor->overtaken++;
    return is_alone;
}

static void join(struct movement *movement)
{
    struct descriptor *descriptor = movement->descriptor;
    bool is_alone = take_turn(movement), is_private = descriptor->private_in == sharing_count;
    if (is_private && is_alone) {
        movement->way = MOVES_OWN_OFFSET;
    } else {
        if (is_private) /* two threads at once */
            descriptor_share(descriptor);
        movement->way = MOVES_SHARED_OFFSET;
        join_watch(movement);
    }
    movement->before = descriptor->offset;
}

/* False if another thread has come between, on a descriptor that was taken for private. */
static bool leave(const struct movement *movement)
{
    _Atomic uint64_t *watch = joined_watch(movement);
    if (watch)
        atomic_fetch_add(watch, ONE_ENDED - 1);
    bool was_alone = movement->way == MOVES_END_OF_FILE ||
                     atomic_compare_exchange_strong(&movement->descriptor->mover,
                                                    &(const void *){movement}, NULL);
    if (!was_alone)
        movement->descriptor->overtaken--;
    return was_alone || movement->way != MOVES_OWN_OFFSET;
}

static uint64_t find_offset_after(const struct movement *movement, uint64_t moved)
{
    struct descriptor *descriptor = movement->descriptor;
    uint64_t after = movement->before + moved;
    if (movement->way == MOVES_SHARED_OFFSET)
        return find_shared_offset(movement, after);
    atomic_store_explicit(&descriptor->offset, after, memory_order_relaxed);
    /* Another thread may have forked, or copied the descriptor, during the call. */
    if (moved && (movement->appends || descriptor->private_in != sharing_count))
        descriptor->offset = after = descriptor_offset(descriptor);
    return after;
}

void movement_join(struct movement *movement, struct descriptor *descriptor)
{
    *movement = (struct movement){descriptor, .appends = descriptor->appends};
    join(movement);
}

uint64_t movement_leave(const struct movement *movement, uint64_t moved)
{
    uint64_t after = find_offset_after(movement, moved);
    return leave(movement) ? after : descriptor_offset(movement->descriptor);
}

void movement_leave_at(const struct movement *movement, int64_t offset_or_failure)
{
    if (offset_or_failure == -1) {
        movement_leave(movement, 0);
        return;
    }
    movement->descriptor->offset = (uint64_t)offset_or_failure;
    leave(movement);
}

uint64_t offset_now(struct descriptor *descriptor)
{
    struct movement movement;
    movement_join(&movement, descriptor);
    return movement_leave(&movement, 0);
}

void offset_verify(int fd)
{
    struct descriptor *descriptor = descriptor_is_known(fd) ? descriptor_of(fd) : NULL;
    if (!descriptor || !descriptor->unverified)
        return;
    struct movement movement;
    movement_join(&movement, descriptor);
    if (movement.is_calm)
        descriptor->calm.verified_at = 0;
    movement_leave(&movement, 0);
}

void offsets_verify(void)
{
    for (int fd = descriptor_next(0); fd >= 0; fd = descriptor_next(fd + 1))
        offset_verify(fd);
}

void movement_begin_unknown(struct movement *movement, bool has_offset)
{
    if (has_offset)
        movement->way = MOVES_END_OF_FILE;
    else
        join(movement);
    if (movement->way != MOVES_OWN_OFFSET)
        movement->before = movement->appends ? descriptor_size(movement->descriptor)
                                             : find_shared_offset(movement, movement->before);
}

void movement_end_unknown(const struct movement *movement, struct op *op)
{
    uint64_t moved = op->error ? 0 : op->length, after = movement->before;
    if (movement->way != MOVES_END_OF_FILE && (moved || !movement->appends))
        after = find_offset_after(movement, moved);
    else if (moved)
        after = descriptor_size(movement->descriptor);
    if (moved)
        op->offset = range_size((struct range){moved, after});
    bool is_exact = leave(movement) && (op->offset == movement->before ||
                                        (movement->way == MOVES_OWN_OFFSET && movement->appends));
    op->flags |= is_exact ? 0 : OP_IS_APPROXIMATE;
}
