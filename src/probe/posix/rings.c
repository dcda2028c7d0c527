#include "probe/posix/rings.h"

#include "probe/core/core.h"
#include "probe/loader/binding.h"
#include "probe/maps/radix.h"
#include "probe/posix/ring_host.h"
#include "probe/storage/ticks.h"
#include "probe/storage/unseen_rings.h"
#include "probe/storage/writer.h"

LIBRARY_MARKER(io_uring_queue_init);

/* The start of liburing's `struct io_uring`, as it has been since version 0.7. */
struct library_ring {
    struct {
        const uint32_t *head, *tail, *mask, *size, *flags, *dropped, *array;
        const void *entries;
        uint32_t published, prepared;
        uint64_t unused[4];
    } sq;
    struct {
        const uint32_t *head, *tail, *mask, *size, *flags, *overflow;
        const void *completions;
        uint64_t unused[4];
    } cq;
    uint32_t flags;
    int fd;
};

static struct radix rings;
static atomic_uint ring_count;
static __thread bool is_within_library; /* whose functions call one another, and libc */

static struct own_ring *ring_at(uint32_t position)
{
    return radix_item(&rings, position, sizeof(struct own_ring), true);
}

static word key_of_fd(word fd)
{
    return (word)(uint32_t)fd + 1;
}

/* Locks it, and keeps errno for `leave`. */
static bool enter(struct own_ring *own, int *saved_errno)
{
    *saved_errno = errno;
    if (!own || !probe_begin() || !spin_take(&own->lock))
        return false;
    if (own->epoch != probe_epoch())
        uring_inherit(&own->ring);
    own->epoch = probe_epoch();
    return true;
}

static void leave(struct own_ring *own, int saved_errno)
{
    spin_release(&own->lock);
    errno = saved_errno;
}

/* A program may copy liburing's structure, so that is known by the ring's memory. */
static word key_of_library_ring(const struct library_ring *ring)
{
    return ring ? (word)ring->sq.head : 0;
}

static struct own_ring *ring_with(word key)
{
    for (uint32_t i = 0; key && !is_within_library && i < ring_count; i++)
        if (ring_at(i) && ring_at(i)->key == key)
            return ring_at(i);
    return NULL;
}

static void end_ring(struct own_ring *own, bool may_be_unmapped)
{
    int saved_errno;
    if (!own || !spin_take(&own->lock))
        return;
    saved_errno = errno;
    own->may_be_unmapped = may_be_unmapped;
    if (own->epoch == probe_epoch())
        uring_settle(&own->ring, ticks_now());
    uring_free(&own->ring);
    own->key = 0;
    leave(own, saved_errno);
}

/* Gives it locked. With `weft record --syscalls`, rings are the tracer's. */
static struct own_ring *add_ring(word key, struct uring_shape shape)
{
    if (is_within_library || !probe_begin() || probe_settings()->is_traced)
        return NULL;
    rings_note_seen();
    end_ring(ring_with(key), true);
    for (uint32_t i = 0; ring_at(i); i++) {
        struct own_ring *own = ring_at(i);
        if (!atomic_compare_exchange_strong(&own->key, &(word){0}, key) || !spin_take(&own->lock))
            continue;
        for (unsigned count = ring_count;
             count <= i && !atomic_compare_exchange_weak(&ring_count, &count, i + 1);)
            continue;
        own->ring = (struct uring){&own_ring_host, .shape = shape};
        own->epoch = probe_epoch();
        own->may_be_unmapped = false;
        own->parameters.sq_size = 0;
        uring_begin(&own->ring);
        return own;
    }
    return NULL;
}

/* `tail` is as for uring_take_entries. */
static long call_on_ring(const struct libc_call *call, struct own_ring *own, const uint32_t *tail)
{
    int saved_errno;
    if (enter(own, &saved_errno)) {
        uring_take_entries(&own->ring, tail, ticks_now(), io_thread_id());
        leave(own, saved_errno);
    }
    long result = invoke(call);
    if (enter(own, &saved_errno)) {
        uring_take_completions(&own->ring, ticks_now());
        leave(own, saved_errno);
    }
    return result;
}

long observe_ring_setup(const struct libc_call *call, word parameters)
{
    const struct uring_parameters *given = (const struct uring_parameters *)parameters;
    long fd = invoke_int(call);
    struct own_ring *own =
        fd < 0 ? NULL
               : add_ring(key_of_fd((word)fd),
                          (struct uring_shape){given->flags, given->sq_size, given->cq_size});
    if (!own)
        return fd;
    own->parameters = *given;
    if (given->flags & URING_IS_IN_OWN_MEMORY) {
        uring_locate(&own->ring, given, URING_OFFSET_OF_SQ, given->cq.rings_address);
        uring_locate(&own->ring, given, URING_OFFSET_OF_ENTRIES, given->sq.entries_address);
    }
    spin_release(&own->lock);
    return fd;
}

long observe_ring_enter(const struct libc_call *call, word fd, word flags)
{
    return call_on_ring(call, flags & ENTER_BY_INDEX ? NULL : ring_with(key_of_fd(fd)), NULL);
}

long observe_ring_register(const struct libc_call *call, word fd, word code, word argument,
                           word count)
{
    int saved_errno;
    long result = invoke_int(call);
    struct own_ring *own = result < 0 ? NULL : ring_with(key_of_fd(fd));
    if (enter(own, &saved_errno)) {
        uring_note_registration(&own->ring, (uint32_t)code, argument, (uint32_t)count);
        leave(own, saved_errno);
    }
    return result;
}

void rings_note_mapping(int fd, uint64_t offset, struct range memory)
{
    int saved_errno;
    struct own_ring *own = ring_with(key_of_fd((word)fd));
    /* The ring may have been closed, and a file have its number now. */
    if (!own || (own->ring.at.entries && own->ring.at.sq_head && offset != URING_OFFSET_OF_CQ) ||
        !enter(own, &saved_errno))
        return;
    uring_locate(&own->ring, &own->parameters, offset, memory.start);
    leave(own, saved_errno);
}

void rings_note_unmapping(struct range memory)
{
    for (uint32_t i = 0; !is_within_library && i < ring_count; i++) {
        struct own_ring *own = ring_at(i);
        const uint64_t parts[] = {own->ring.at.sq_head, own->ring.at.entries, own->ring.at.cq_tail};
        for (size_t k = 0; own->key && k < COUNT_OF(parts); k++)
            if (parts[k] - memory.start < range_size(memory))
                end_ring(own, false);
    }
}

void rings_settle(void)
{
    int saved_errno;
    for (uint32_t i = 0; i < ring_count; i++) {
        struct own_ring *own = ring_at(i);
        if (!own->key || own->epoch != probe_epoch() || !enter(own, &saved_errno))
            continue;
        own->may_be_unmapped = true;
        uring_settle(&own->ring, ticks_now());
        own->may_be_unmapped = false;
        leave(own, saved_errno);
    }
    rings_look_for_unseen();
}

static long invoke_library(const struct libc_call *call)
{
    bool was_within = is_within_library;
    is_within_library = true;
    long result = invoke(call);
    is_within_library = was_within;
    return result;
}

/* liburing's entries lie in the order of the ring. */
static struct uring_addresses addresses_in(const struct library_ring *ring)
{
    return (struct uring_addresses){
        (word)ring->sq.head,    (word)ring->sq.tail, 0,
        (word)ring->sq.entries, (word)ring->cq.tail, (word)ring->cq.completions};
}

static void adopt_library_ring(const struct library_ring *ring)
{
    struct own_ring *own =
        add_ring(key_of_library_ring(ring),
                 (struct uring_shape){ring->flags, *ring->sq.size, *ring->cq.size});
    if (!own)
        return;
    own->ring.at = addresses_in(ring);
    own->ring.next_entry = *ring->sq.head;
    spin_release(&own->lock);
}

static long set_up(const struct libc_call *call, word address)
{
    long result = invoke_library(call);
    const struct library_ring *ring = (const struct library_ring *)address;
    if ((int)result >= 0)
        adopt_library_ring(ring);
    return result;
}

/* The ring that the program has set up itself goes on as liburing's. */
static long map_ring(const struct libc_call *call, word fd, word address)
{
    int saved_errno;
    struct own_ring *own = ring_with(key_of_fd(fd));
    const struct library_ring *ring = (const struct library_ring *)address;
    long result = invoke_library(call);
    if ((int)result < 0 || !enter(own, &saved_errno))
        return result;
    own->ring.at = addresses_in(ring);
    own->key = key_of_library_ring(ring);
    leave(own, saved_errno);
    return result;
}

static struct own_ring *library_ring(word address)
{
    return ring_with(key_of_library_ring((const struct library_ring *)address));
}

static long take_down(const struct libc_call *call, word address)
{
    end_ring(library_ring(address), false);
    return invoke_library(call);
}

static long resize(const struct libc_call *call, word address)
{
    end_ring(library_ring(address), false);
    long result = invoke_library(call);
    adopt_library_ring((const struct library_ring *)address);
    return result;
}

static long submit(const struct libc_call *call, word address)
{
    const struct library_ring *ring = (const struct library_ring *)address;
    return call_on_ring(call, library_ring(address), ring ? &ring->sq.prepared : NULL);
}

static long wait_on(const struct libc_call *call, word address)
{
    return call_on_ring(call, library_ring(address), NULL);
}

/* With a negative `first`, the files replace all. */
static long set_files(const struct libc_call *call, word address, long first, word fds, word count)
{
    int saved_errno;
    struct own_ring *own = library_ring(address);
    long result = invoke_library(call);
    if ((int)result < 0 || !enter(own, &saved_errno))
        return result;
    if (first < 0)
        uring_register_files(&own->ring, fds, (uint32_t)count);
    else
        uring_update_files(&own->ring, (uint32_t)first, fds, (uint32_t)count);
    leave(own, saved_errno);
    return result;
}

// clang-format off
WRAP_BOUND(io_uring_queue_init,                  set_up(call, b))
WRAP_BOUND(io_uring_queue_init_params,           set_up(call, b))
WRAP_BOUND(io_uring_queue_init_mem,              set_up(call, b))
WRAP_BOUND(io_uring_queue_mmap,                  map_ring(call, a, c))
WRAP_BOUND(io_uring_queue_exit,                  take_down(call, a))
WRAP_BOUND(io_uring_resize_rings,                resize(call, a))

WRAP_BOUND(io_uring_submit,                      submit(call, a))
WRAP_BOUND(io_uring_submit_and_wait,             submit(call, a))
WRAP_BOUND(io_uring_submit_and_wait_timeout,     submit(call, a))
WRAP_BOUND(io_uring_submit_and_wait_min_timeout, submit(call, a))
WRAP_BOUND(io_uring_submit_and_wait_reg,         submit(call, a))
WRAP_BOUND(io_uring_submit_and_get_events,       submit(call, a))

WRAP_BOUND(__io_uring_get_cqe,                   wait_on(call, a))
WRAP_BOUND(io_uring_get_events,                  wait_on(call, a))
WRAP_BOUND(io_uring_peek_batch_cqe,              wait_on(call, a))
WRAP_BOUND(io_uring_wait_cqes,                   wait_on(call, a))
WRAP_BOUND(io_uring_wait_cqes_min_timeout,       wait_on(call, a))
WRAP_BOUND(io_uring_wait_cqe_timeout,            wait_on(call, a))

WRAP_BOUND(io_uring_register_files,              set_files(call, a, -1, b, c))
WRAP_BOUND(io_uring_register_files_tags,         set_files(call, a, -1, b, d))
WRAP_BOUND(io_uring_register_files_sparse,       set_files(call, a, -1, 0, b))
WRAP_BOUND(io_uring_unregister_files,            set_files(call, a, -1, 0, 0))
WRAP_BOUND(io_uring_register_files_update,       set_files(call, a, (uint32_t)b, c, d))
WRAP_BOUND(io_uring_register_files_update_tag,   set_files(call, a, (uint32_t)b, c, e))

WRAP_BOUND(io_uring_setup,                       observe_ring_setup(call, b))
WRAP_BOUND(io_uring_enter,                       observe_ring_enter(call, a, d))
WRAP_BOUND(io_uring_enter2,                      observe_ring_enter(call, a, d))
WRAP_BOUND(io_uring_register,                    observe_ring_register(call, a, b, c, d))
// clang-format on
