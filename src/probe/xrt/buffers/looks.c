#include "probe/xrt/buffers/looks.h"

#include "probe/core/core.h"
#include "probe/xrt/buffers/contents.h"
#include "probe/xrt/buffers/device_bytes.h"
#include "probe/xrt/buffers/ledger.h"
#include "probe/xrt/buffers/look_budget.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/log.h"

enum {
    /* After this many looks, an argument or a buffer that has never changed is an input. */
    LOOKS_TO_LEARN = 64,
};

static void expose(struct memory *memory, struct range range)
{
    if (range_is_empty(range))
        return;
    ledger_expose(memory, range);
    memory->device_changes++;
}

/* They do not overlap, and the second is empty unless the first is not all. */
static void choose_looks(struct buffer *buffer, struct range looks[2])
{
    looks[0] = buffer->reach;
    if (is_small(buffer->reach) || probe_settings()->buffers == BUFFERS_SCAN)
        return;
    struct range watched = memory_watched_part(buffer->memory, buffer->reach);
    if (range_size(watched) < range_size(buffer->reach))
        looks[0] = look_budget_range(buffer);
    if (range_is_empty(range_overlap(looks[0], watched)))
        looks[1] = watched;
    else
        looks[0] = (struct range){min_u64(looks[0].start, watched.start),
                                  max_u64(looks[0].end, watched.end)};
}

/* `digests` are of the piece now and, if there are two, before the frame. */
static void log_digests(const struct object *buffer, struct range piece, const uint64_t *digests,
                        size_t count, uint64_t verdict)
{
    /* A replay's addresses are others. */
    if (!buffer->buffer.memory->pointers.root)
        log_event(
            buffer_event(buffer, EVENT_READBACK, piece, DATA_DIGEST | DATA_IS_OMITTED | verdict),
            digests, count * sizeof *digests);
}

/* Nothing tells who changed an exposed piece. In a memory that runs are known to write, taking the
 * change for input would hide their faults. Elsewhere it is stored for the replay to judge, and the
 * next looks will show whose it was. */
static void look_for_writes(struct object *buffer, struct range range, struct event *start)
{
    struct memory *memory = buffer->buffer.memory;
    for (struct pieces pieces = {memory, .rest = range}; pieces_next(&pieces);) {
        if (pieces.is_exposed && memory->is_written) {
            if (!shadow_equals(&memory->shadow, memory->host, pieces.piece)) {
                start->mode |= START_HAS_UNCHECKED_INPUT;
                start->size += range_size(pieces.piece);
            }
        } else if (contents_take_writes(buffer, pieces.piece)) {
            memory->is_watched_for_now =
                pieces.is_exposed && (memory->is_watched_for_now || !memory->watched.root);
            memory_watch(memory, buffer->buffer.reach);
        }
    }
}

/* Where the device has a memory of its own, that has a shadow too, to show what a run changes. */
static void look_at_device(struct buffer *buffer, struct range rest)
{
    struct memory *memory = buffer->memory;
    if (!memory->device || is_shared(memory) ||
        buffer->device_seen_at == memory->device_changes + 1 ||
        !xrt_require(memory->device_shadow.blocks ||
                     shadow_make(&memory->device_shadow, memory->size, false)))
        return;
    if (range_size(rest) == range_size(buffer->reach) && !memory_is_busy(memory, rest))
        buffer->device_seen_at = memory->device_changes + 1;
    for (struct pieces pieces = {memory, rest, .is_of_device = true}; pieces_next(&pieces);)
        shadow_update(&memory->device_shadow, memory->device, pieces.piece, NULL);
}

/* The look after a frame costs far more where the cache has to be emptied first. */
static bool can_spare_second_look(struct buffer *buffer)
{
    return needs_eviction(buffer->memory) && is_small(buffer->reach) &&
           buffer->quiet_looks >= LOOKS_TO_LEARN && !buffer->memory->watched.root &&
           probe_settings()->buffers != BUFFERS_SCAN && !look_budget_allows(buffer->reach);
}

static void expose_the_rest(struct memory *memory, struct range all, const struct range looks[2])
{
    size_t first = looks[1].start < looks[0].start;
    for (size_t i = 0; i < 2; i++) {
        struct range look = looks[i ^ first];
        if (range_is_empty(look))
            continue;
        expose(memory, (struct range){all.start, look.start});
        all.start = look.end;
    }
    expose(memory, all);
}

void look_before(struct bound_buffer *binding, struct object *object, struct event *start)
{
    struct buffer *buffer = &object->buffer;
    struct memory *memory = buffer->memory;
    struct range *looks = binding->looks;
    struct handle held;
    if (!memory->host)
        return;
    if (!looks_at_buffers(probe_settings()->buffers)) {
        ledger_expose(memory, buffer->reach);
        return;
    }
    if (buffer_hold(object, buffer->reach, &held)) {
        choose_looks(buffer, looks);
        for (size_t i = 0; i < 2 && (i == 0 || !range_is_empty(looks[i])); i++) {
            uint64_t time = look_budget_start(looks[i]);
            look_for_writes(object, looks[i], start);
            look_at_device(buffer, looks[i]);
            look_budget_charge(time);
        }
        xrt->edge->release(held);
    }
    uint64_t unchecked = range_size(buffer->reach) - range_size(looks[0]) - range_size(looks[1]);
    start->size += unchecked;
    start->mode |= unchecked && is_shared(memory) ? START_HAS_UNCHECKED_INPUT : 0;
    if (can_spare_second_look(buffer))
        looks[0] = (struct range){0};
    expose_the_rest(memory, buffer->reach, looks);
}

/* A scan keeps the bytes too. */
static void log_changes(const struct object *buffer, struct range rest)
{
    const struct memory *memory = buffer->buffer.memory;
    for (struct range change; shadow_is_exact(&memory->shadow, rest) &&
                              shadow_next_change(&memory->shadow, memory->host, &rest, &change);)
        log_data(buffer_event(buffer, EVENT_READBACK, change, DATA_SCAN),
                 memory->host + change.start);
}

/* Returns whether the piece has changed. */
static bool look_at_result(struct object *buffer, struct range piece, bool is_exposed,
                           bool wants_digest)
{
    struct memory *memory = buffer->buffer.memory;
    struct shadow *shadow = is_shared(memory) ? &memory->shadow : &memory->device_shadow;
    bool is_exact = shadow_is_exact(shadow, piece);
    bool is_whole = range_size(piece) == range_size(shadow_extent(shadow, piece));
    bool is_same = (is_exact || !is_whole) && shadow_equals(shadow, memory->device, piece);
    if (is_same && !wants_digest)
        return false;
    uint64_t digest = block_digest(memory->device + piece.start, range_size(piece));
    is_same |= !is_exact && is_whole && digest == shadow_block_of(shadow, piece)->digest;
    bool is_sure = !is_exposed && (is_exact || is_whole);
    /* The host may have changed its own input during the frame. A replay then leaves it as it was.
     */
    bool may_be_hosts = !is_same && is_sure && is_shared(memory) &&
                        (!is_whole || !shadow_block_of(shadow, piece)->results);
    log_digests(buffer, piece,
                (uint64_t[]){digest, may_be_hosts ? shadow_digest(shadow, piece) : 0},
                1 + may_be_hosts,
                is_same   ? DATA_IS_UNCHANGED
                : is_sure ? DATA_HAS_CHANGED
                          : 0);
    if (is_same)
        return false;
    if (!is_shared(memory)) {
        shadow_update(shadow, memory->device, piece, &digest);
        return true;
    }
    if (probe_settings()->buffers == BUFFERS_SCAN)
        log_changes(buffer, piece);
    ledger_keep_piece_of_results(memory, piece, RESULTS_UNREAD, &digest);
    memory->is_written = true;
    if (memory->is_watched_for_now)
        xrt_require(spans_set(&memory->watched, (struct range){0, memory->size}, NULL));
    memory->is_watched_for_now = false;
    return true;
}

static void look_after(struct object *object, struct range range)
{
    struct buffer *buffer = &object->buffer;
    struct memory *memory = buffer->memory;
    struct handle held;
    if (!is_shared(memory) && !memory->device_shadow.blocks)
        return;
    if (!buffer_hold(object, range, &held)) {
        expose(memory, range);
        return;
    }
    uint64_t time = look_budget_start(range);
    bool wants_digest = buffer->wants_digest || memory->owes_digest || !is_small(range);
    for (struct pieces pieces = {memory, range, .is_of_device = !is_shared(memory)};
         pieces_next(&pieces);) {
        device_bytes_evict(object, pieces.piece);
        buffer->has_changed |=
            look_at_result(object, pieces.piece, pieces.is_exposed, wants_digest);
        ledger_settle(memory, pieces.piece);
        /* The next frame may have no look, and the program must not then find our stale lines. */
        if (!is_small(buffer->reach))
            device_bytes_evict(object, pieces.piece);
    }
    memory->owes_digest = memory->busy_views && (buffer->wants_digest || memory->owes_digest);
    buffer->quiet_looks = buffer->has_changed ? 0 : buffer->quiet_looks + 1;
    look_budget_charge(time);
    xrt->edge->release(held);
}

static uint64_t bit_of(const struct bound_buffer *binding)
{
    return 1ULL << min_u64(binding->argument, 63);
}

/* A result may well be the same as before, so being unchanged spares only an input its digest. */
static bool may_be_result(const struct bound_buffer *binding)
{
    const struct object *object = object_by_id(binding->kernel);
    return !object || object->kernel.looks < LOOKS_TO_LEARN || !object->kernel.written ||
           (object->kernel.written & bit_of(binding));
}

void looks_after(const struct flight *flight)
{
    if (!contents_are_kept() || !looks_at_buffers(probe_settings()->buffers))
        return;
    const struct bound_buffer *first = flight->bindings, *end = first + flight->binding_count;
    struct object *buffer, *kernel;
    for (const struct bound_buffer *binding = first; binding != end; binding++) {
        if (!(buffer = object_by_id(binding->buffer)))
            continue;
        buffer->buffer.has_changed = false;
        buffer->buffer.wants_digest &= binding->is_repeat;
        buffer->buffer.wants_digest |= may_be_result(binding);
    }
    for (const struct bound_buffer *binding = first; binding != end; binding++) {
        if (!(buffer = object_by_id(binding->buffer)))
            continue;
        for (size_t i = 0; i < 2; i++)
            if (!range_is_empty(binding->looks[i]))
                look_after(buffer, binding->looks[i]);
        if ((kernel = object_by_id(binding->kernel))) {
            kernel->kernel.written |= buffer->buffer.has_changed ? bit_of(binding) : 0;
            kernel->kernel.looks++;
        }
    }
}

void looks_abandon(const struct flight *flight)
{
    for (size_t i = 0; i < flight->binding_count; i++) {
        const struct object *buffer = object_by_id(flight->bindings[i].buffer);
        if (buffer)
            expose(buffer->buffer.memory, buffer->buffer.reach);
    }
}
