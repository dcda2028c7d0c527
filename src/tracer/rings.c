#include "tracer/rings.h"

#include "base/app/alloc.h"
#include "storage/record/uring/uring.h"
#include "tracer/system_calls.h"

#include <stdlib.h>

#define REGISTERS_BY_INDEX (1U << 31)

enum {
    REGISTER_RING_ITSELF = 20,
};

struct traced_ring {
    struct uring ring;
    struct uring_parameters parameters;
    int fd;
    uint32_t index; /* 1 + that under which it is registered itself */
    struct traced_process *process;
    struct traced_thread *thread; /* that is stopped */
    struct traced_file *latest[2];
};

static struct traced_ring *traced(struct uring *ring)
{
    return (struct traced_ring *)ring;
}

static bool peek(struct uring *ring, uint64_t address, void *data, size_t size, bool is_in_rings)
{
    (void)is_in_rings;
    return thread_peek(traced(ring)->thread, address, data, size) == size;
}

static void *file_open_as(struct uring *ring, int fd, struct op *transfer)
{
    const struct traced_thread *thread = traced(ring)->thread;
    struct description *description =
        descriptors_find(&thread->process->descriptors, thread->id, fd);
    bool appends = description && transfer && transfer->kind == OP_WRITE && description->appends;
    if (description && description->file && transfer &&
        (appends || transfer->offset == UINT64_MAX)) {
        description->is_counted = false;
        description_refresh(description, thread->id, fd);
        transfer->offset = appends ? size_behind(thread->id, fd) : description->offset;
        transfer->flags |= OP_IS_APPROXIMATE;
    }
    static struct traced_file closed = {1, .class = PATH_IS_DEVICE};
    return description ? description->file : &closed;
}

/* An entry names two at most, and holds them if it needs them. */
static void *file_named(struct uring *ring, int folder, uint64_t path)
{
    struct traced_file **latest = traced(ring)->latest;
    traced_file_release(latest[1]);
    latest[1] = latest[0];
    return latest[0] = thread_file_at(traced(ring)->thread, folder, path);
}

static void hold(void *file)
{
    traced_file_hold(file);
}

static void release(void *file)
{
    traced_file_release(file);
}

static void forget_descriptor(struct uring *ring, int fd)
{
    descriptors_set(&traced(ring)->process->descriptors, fd, NULL);
}

static void log_op(struct uring *ring, void *file, void *other, struct op op, const char *function)
{
    if (op.kind < DIRECTIONS)
        op.flags |= alignment_flags(((struct traced_file *)file)->status.block_size, op.offset, 0);
    stream_log(&traced(ring)->process->stream, file, other, op, function);
}

static void meter(struct uring *ring, enum meter which, uint64_t amount)
{
    stream_meter(&traced(ring)->process->stream, which, amount);
}

static const struct uring_host host = {peek,    file_open_as,      file_named, hold,
                                       release, forget_descriptor, log_op,     meter};

/* The latest, since a descriptor's number is used again. */
static struct traced_ring *ring_with(struct traced_thread *thread, uint64_t number, bool is_index)
{
    for (size_t i = thread->process->ring_count; i-- > 0;) {
        struct traced_ring *ring = thread->process->rings[i];
        ring->thread = thread;
        if (is_index ? ring->index == (uint32_t)number + 1 : ring->fd == (int)number)
            return ring;
    }
    return NULL;
}

static void free_ring(struct traced_process *process, size_t position)
{
    struct traced_ring *ring = process->rings[position];
    uring_free(&ring->ring);
    traced_file_release(ring->latest[0]);
    traced_file_release(ring->latest[1]);
    free(ring);
    memmove(&process->rings[position], &process->rings[position + 1],
            (--process->ring_count - position) * sizeof(struct traced_ring *));
}

static void end_rings_in(struct traced_thread *thread, struct range memory)
{
    for (size_t i = thread->process->ring_count; i-- > 0;) {
        struct traced_ring *ring = thread->process->rings[i];
        const struct uring_addresses *at = &ring->ring.at;
        ring->thread = thread;
        if (at->sq_head - memory.start >= range_size(memory) &&
            at->entries - memory.start >= range_size(memory))
            continue;
        uring_settle(&ring->ring, clock_now());
        free_ring(thread->process, i);
    }
}

void rings_enter_call(struct traced_thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    uint8_t kind = thread->call.known->kind;
    struct traced_ring *ring =
        kind == OP_READ ? ring_with(thread, arguments[0], arguments[3] & ENTER_BY_INDEX) : NULL;
    if (ring)
        uring_take_entries(&ring->ring, NULL, clock_now(), (uint32_t)thread->id);
    if (kind == OP_MUNMAP)
        end_rings_in(thread, range_at(arguments[0], arguments[1]));
}

static void add_ring(struct traced_thread *thread, int fd, uint64_t parameters)
{
    struct traced_process *process = thread->process;
    struct traced_ring *ring = *APPEND(process->rings, process->ring_count) =
        xcalloc(1, sizeof *ring);
    *ring = (struct traced_ring){.fd = fd, .process = process, .thread = thread};
    const struct uring_parameters *given = &ring->parameters;
    thread_peek(thread, parameters, &ring->parameters, sizeof *given);
    ring->ring = (struct uring){&host, .shape = {given->flags, given->sq_size, given->cq_size}};
    uring_begin(&ring->ring);
    if (given->flags & URING_IS_IN_OWN_MEMORY) {
        uring_locate(&ring->ring, given, URING_OFFSET_OF_SQ, given->cq.rings_address);
        uring_locate(&ring->ring, given, URING_OFFSET_OF_ENTRIES, given->sq.entries_address);
    }
}

static void note_registration(struct traced_thread *thread, const uint64_t arguments[])
{
    uint32_t code = (uint32_t)arguments[1] & ~REGISTERS_BY_INDEX;
    struct traced_ring *ring = ring_with(thread, arguments[0], arguments[1] & REGISTERS_BY_INDEX);
    struct uring_files update = {0};
    if (ring && code == REGISTER_RING_ITSELF &&
        thread_peek(thread, arguments[2], &update, offsetof(struct uring_files, fds)))
        ring->index = update.count_or_first + 1;
    else if (ring)
        uring_note_registration(&ring->ring, code, arguments[2], (uint32_t)arguments[3]);
}

void rings_leave_call(struct traced_thread *thread, int64_t result)
{
    const uint64_t *arguments = thread->call.arguments;
    uint8_t kind = thread->call.known->kind;
    struct traced_ring *ring =
        kind == OP_READ ? ring_with(thread, arguments[0], arguments[3] & ENTER_BY_INDEX) : NULL;
    if (ring)
        uring_take_completions(&ring->ring, clock_now());
    if (kind == OP_OPEN && result >= 0)
        add_ring(thread, (int)result, arguments[1]);
    if (kind == OP_OTHER && result >= 0)
        note_registration(thread, arguments);
}

void rings_note_mapping(struct traced_thread *thread, int fd, uint64_t offset, uint64_t address)
{
    struct traced_ring *ring = ring_with(thread, (uint64_t)fd, false);
    if (ring && !(ring->ring.at.entries && ring->ring.at.sq_head && offset != URING_OFFSET_OF_CQ))
        uring_locate(&ring->ring, &ring->parameters, offset, address);
}

void rings_settle(struct traced_thread *thread)
{
    for (size_t i = 0; i < thread->process->ring_count; i++) {
        thread->process->rings[i]->thread = thread;
        uring_settle(&thread->process->rings[i]->ring, clock_now());
    }
}

void rings_free(struct traced_process *process)
{
    while (process->ring_count > 0)
        free_ring(process, process->ring_count - 1);
    free(process->rings);
    process->rings = NULL;
}
