#include "probe/xrt/buffers/contents.h"

#include "probe/core/core.h"
#include "probe/xrt/buffers/addresses.h"
#include "probe/xrt/buffers/device_bytes.h"
#include "probe/xrt/buffers/ledger.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/log.h"
#include "probe/xrt/window.h"

#include <stdlib.h>

bool contents_are_kept(void)
{
    return probe_settings()->buffers != BUFFERS_NONE && window_is_open() && !probe_has_stopped() &&
           !log_is_short_of_space();
}

/* Logs the host's bytes. Returns the digests of the shadow's blocks, if those come with it. */
static const uint64_t *log_piece(const struct object *buffer, enum event_kind kind,
                                 struct range piece, uint64_t mode, uint64_t *space)
{
    bool is_logged = log_blocks(buffer_event(buffer, kind, piece, mode),
                                buffer->buffer.memory->host + piece.start, space);
    return is_logged && piece.start % BLOCK_SIZE == 0 ? space : NULL;
}

void contents_take(struct object *buffer, struct range rest, uint64_t mode)
{
    struct memory *memory = buffer->buffer.memory;
    for (struct span part; spans_next(&memory->exposed, &rest, &part);) {
        uint64_t doubt = part.value ? DATA_MAY_BE_RESULT : 0;
        for (struct range piece; next_event_piece(&part.range, &piece);) {
            uint64_t space[BYTES_PER_EVENT / BLOCK_SIZE];
            ledger_keep_input(memory, piece,
                              log_piece(buffer, EVENT_WRITE, piece, mode | doubt, space));
            addresses_find_pointers(buffer, piece, mode);
        }
    }
}

/* One event's worth at a time. Without a way to the device's bytes, the host's must do. */
static void restore(struct object *buffer, struct range rest)
{
    struct memory *memory = buffer->buffer.memory;
    uint8_t *scratch = room_for_pieces(rest);
    for (struct range left = rest, piece;
         xrt_require(scratch) && next_event_piece(&left, &piece);) {
        const uint8_t *host = memory->host ? memory->host + piece.start : NULL;
        const uint8_t *device = device_bytes_read(buffer, piece, scratch);
        if (!device)
            probe_gap("the device cannot copy between buffers, so what earlier frames computed is "
                      "missing unless the program had read it back");
        ledger_settle(memory, piece);
        if (host && (!device || device == host || memcmp(host, device, range_size(piece)) == 0)) {
            contents_take(buffer, piece, DATA_RESTORED);
            continue;
        }
        if (device)
            log_data(buffer_event(buffer, EVENT_WRITE, piece, DATA_RESTORED), device);
        if (host)
            contents_take(buffer, piece, DATA_FIRST_USE);
    }
    free(scratch);
    ledger_set(memory, rest, CONTENT_STORED);
}

void contents_restore(struct object *buffer, struct range rest)
{
    const struct memory *memory = buffer->buffer.memory;
    for (struct span part; memory->is_earlier && spans_next(&memory->states, &rest, &part);)
        if (state_in(part) == CONTENT_EARLIER)
            buffer_each_free_part(buffer, part.range, restore);
}

static void take_user_memory(struct memory *memory, struct range range)
{
    log_data((struct event){.kind = EVENT_WRITE,
                            .object = memory->id,
                            .offset = range.start,
                            .size = range_size(range)},
             memory->host + range.start);
    ledger_keep_input(memory, range, NULL);
    memory->device_changes++;
}

/* The NPU's driver syncs user memory when it makes a buffer of it. */
void contents_take_initial(struct memory *memory)
{
    if (memory->host && probe_settings()->buffers != BUFFERS_NONE &&
        xrt_require(shadow_make(&memory->shadow, memory->size, memory->is_user_memory)) &&
        contents_are_kept() && memory->is_user_memory)
        take_user_memory(memory, (struct range){0, memory->size});
}

void contents_take_aliased(struct memory *memory, struct range rest)
{
    bool is_busy;
    for (struct range piece;
         contents_are_kept() && memory_next_piece(memory, &rest, &piece, &is_busy);)
        if (!is_busy)
            take_user_memory(memory, piece);
}

/* From the first byte that is not 0 to the last. */
static struct range nonzero_part(const uint8_t *bytes, struct range range)
{
    static const uint8_t zeros[256];
    while (range_size(range) >= sizeof zeros && !memcmp(bytes + range.start, zeros, sizeof zeros))
        range.start += sizeof zeros;
    while (!range_is_empty(range) && !bytes[range.start])
        range.start++;
    while (range_size(range) >= sizeof zeros &&
           !memcmp(bytes + range.end - sizeof zeros, zeros, sizeof zeros))
        range.end -= sizeof zeros;
    while (!range_is_empty(range) && !bytes[range.end - 1])
        range.end--;
    return range;
}

/* What is no longer blank was written with no sync. */
static void take_new(struct object *buffer, struct range range)
{
    const struct memory *memory = buffer->buffer.memory;
    struct range written = memory->starts_blank && looks_at_buffers(probe_settings()->buffers)
                               ? nonzero_part(memory->host, range)
                               : (struct range){range.end, range.end};
    contents_take(buffer, (struct range){range.start, written.start}, DATA_FIRST_USE);
    contents_take(buffer, written, DATA_SCAN);
    contents_take(buffer, (struct range){written.end, range.end}, DATA_FIRST_USE);
}

static void take_owed(struct object *buffer, struct range rest)
{
    for (struct span part; spans_next(&buffer->buffer.memory->states, &rest, &part);)
        if (state_in(part) == CONTENT_OWED)
            contents_take(buffer, part.range, DATA_LATE);
}

static void take_missing(struct object *buffer, struct range rest)
{
    take_owed(buffer, rest);
    for (struct span part; spans_next(&buffer->buffer.memory->states, &rest, &part);) {
        if (state_in(part) == CONTENT_NEW)
            take_new(buffer, part.range);
        else if (state_in(part) == CONTENT_OUT_OF_DATE)
            contents_take(buffer, part.range, DATA_FIRST_USE);
    }
}

void contents_take_for_use(struct object *object, struct range range)
{
    struct buffer *buffer = &object->buffer;
    struct memory *memory = buffer->memory;
    size_t owed_count = memory->owed_count;
    bool is_within = range.start >= buffer->reach.start && range.end <= buffer->reach.end;
    if (!contents_are_kept() || (is_within && buffer->taken_at == owed_count + 1))
        return;
    contents_restore(object, range);
    if (memory->host && buffer_each_free_part(object, range, take_missing) && is_within &&
        range_size(range) == range_size(buffer->reach))
        buffer->taken_at = owed_count + 1;
}

/* With only a digest of a block, all of it has to count as the host's. */
static void state_lost_results(const struct memory *memory, struct range piece)
{
    if (shadow_block_of(&memory->shadow, piece)->results)
        probe_gap("the host changed parts of more results than the probe keeps copies of; within "
                  "64 KiB of each change, a replay is given the recorded results as input");
}

bool contents_take_writes(struct object *buffer, struct range piece)
{
    struct memory *memory = buffer->buffer.memory;
    struct shadow *shadow = &memory->shadow;
    bool is_whole = range_size(piece) == range_size(shadow_extent(shadow, piece));
    bool is_exact = shadow_is_exact(shadow, piece);
    if (shadow_equals(shadow, memory->host, piece)) {
        if (!is_exact && !is_whole) /* its neighbours must not count as its own changes */
            ledger_update_shadow(memory, piece, NULL);
        return false;
    }
    if (!is_exact) {
        state_lost_results(memory, piece);
        contents_take(buffer, piece, is_whole ? DATA_SCAN | DATA_IS_COARSE : DATA_FIRST_USE);
        return is_whole;
    }
    for (struct range change; shadow_next_change(shadow, memory->host, &piece, &change);) {
        /* Taking a change turns a block of zeros into a digest, if there is no room for a copy. */
        change.end = shadow_block_of(shadow, change)->copy ? change.end : piece.end;
        contents_take(buffer, change, DATA_SCAN);
        piece.start = change.end;
    }
    return true;
}

void contents_scan_for_writes(struct object *buffer, struct range range)
{
    struct memory *memory = buffer->buffer.memory;
    struct handle held;
    if (!contents_are_kept() || !looks_at_buffers(probe_settings()->buffers) ||
        !is_shared(memory) || !buffer_hold(buffer, range, &held))
        return;
    for (struct pieces pieces = {memory, .rest = range}; pieces_next(&pieces);)
        if (!pieces.is_exposed)
            contents_take_writes(buffer, pieces.piece);
    xrt->edge->release(held);
}

/* Threads that share weights often upload them again, unchanged, while another's run has them. */
static bool is_already_stored(const struct memory *memory, struct range rest)
{
    for (struct span part; spans_next(&memory->states, &rest, &part);) {
        if (state_in(part) != CONTENT_STORED)
            return false;
        for (struct range piece; next_block_piece(&part.range, &piece);)
            if (!shadow_equals(&memory->shadow, memory->host, piece))
                return false;
    }
    return true;
}

static void owe(struct object *buffer, struct range range)
{
    ledger_set(buffer->buffer.memory, range, CONTENT_OWED);
    ledger_expose(buffer->buffer.memory, range);
    log_event(buffer_event(buffer, EVENT_UNOBSERVED, range, 0), NULL, 0);
}

static void log_flushed(struct object *buffer, struct range range)
{
    log_data(buffer_event(buffer, EVENT_WRITE, range, DATA_SYNC | DATA_IS_RESULT),
             buffer->buffer.memory->host + range.start);
}

static void take_flushed_results(struct object *buffer, struct range rest)
{
    struct memory *memory = buffer->buffer.memory;
    if (shadow_equals(&memory->shadow, memory->host, rest)) {
        log_flushed(buffer, rest);
    } else if (!shadow_block_of(&memory->shadow, rest)->copy) {
        if (!shadow_is_exact(&memory->shadow, rest))
            state_lost_results(memory, rest);
        contents_take(buffer, rest, DATA_SYNC);
    } else {
        uint64_t done = rest.start;
        for (struct range change; shadow_next_change(&memory->shadow, memory->host, &rest, &change);
             done = change.end) {
            log_flushed(buffer, (struct range){done, change.start});
            contents_take(buffer, change, DATA_SYNC);
        }
        log_flushed(buffer, (struct range){done, rest.end});
    }
}

/* Results that are flushed unread will be again, and each time need a look first. Zeros are no
 * result, but a program clearing its output. */
static void take_free_upload(struct object *buffer, struct range range)
{
    struct memory *memory = buffer->buffer.memory;
    for (struct pieces pieces = {memory, .rest = range};
         memory->is_written && pieces_next(&pieces);) {
        enum results results = shadow_block_of(&memory->shadow, pieces.piece)->results;
        if ((!pieces.is_exposed && !results) ||
            range_is_empty(nonzero_part(memory->host, pieces.piece)))
            continue;
        if (is_shared(memory) && (pieces.is_exposed || results == RESULTS_UNREAD))
            memory_watch(memory, pieces.piece);
        if (pieces.is_exposed)
            continue;
        contents_take(buffer, (struct range){range.start, pieces.piece.start}, DATA_SYNC);
        take_flushed_results(buffer, pieces.piece);
        range.start = pieces.piece.end;
    }
    contents_take(buffer, range, DATA_SYNC);
}

void contents_take_upload(struct object *buffer, struct range rest)
{
    struct memory *memory = buffer->buffer.memory;
    /* Or else the bytes that were last stored would seem to be uploaded again. */
    if (memory->host && log_is_short_of_space())
        log_event(buffer_event(buffer, EVENT_WRITE, rest, DATA_SYNC | DATA_IS_OMITTED), NULL, 0);
    if (!contents_are_kept() || !memory->host)
        return;
    memory->device_changes++;
    bool is_busy;
    for (struct range piece; memory_next_piece(memory, &rest, &piece, &is_busy);) {
        if (!is_busy)
            take_free_upload(buffer, piece);
        else if (!is_already_stored(memory, piece))
            owe(buffer, piece);
    }
}

static void take_free_download(struct object *buffer, struct range rest)
{
    struct memory *memory = buffer->buffer.memory;
    if (is_shared(memory) && !memory->is_all_stored)
        take_owed(buffer, rest);
    for (struct range piece; next_event_piece(&rest, &piece);) {
        uint64_t space[BYTES_PER_EVENT / BLOCK_SIZE];
        const uint64_t *digests = log_piece(buffer, EVENT_READBACK, piece, DATA_SYNC, space);
        if (memory->was_bound)
            ledger_keep_results(memory, piece, RESULTS_READ_BACK, digests);
        else if (!is_shared(memory))
            ledger_mark_out_of_date(memory, piece, false);
    }
}

void contents_take_download(struct object *buffer, struct range rest)
{
    struct memory *memory = buffer->buffer.memory;
    if (!contents_are_kept() || !memory->host)
        return;
    bool is_busy;
    for (struct range piece; memory_next_piece(memory, &rest, &piece, &is_busy);) {
        if (!is_busy) {
            take_free_download(buffer, piece);
            continue;
        }
        log_data(buffer_event(buffer, EVENT_READBACK, piece, DATA_RACING),
                 memory->host + piece.start);
        if (!is_shared(memory))
            ledger_mark_out_of_date(memory, piece, false);
    }
}

static bool comes_from_busy_buffer(const uint8_t *data, uint64_t size)
{
    const struct memory *source = memory_at(data);
    return source && memory_is_busy(source, range_at((uint64_t)(data - source->host), size));
}

static bool omit_data(struct event event)
{
    if (contents_are_kept())
        return false;
    event.mode = DATA_CALL | DATA_IS_OMITTED;
    log_event(event, NULL, 0);
    return true;
}

void contents_take_written(struct object *buffer, struct event event, const uint8_t *data)
{
    struct range range = buffer_range(buffer, event.offset, event.size);
    if (omit_data(event))
        return;
    contents_restore(buffer, range);
    if (comes_from_busy_buffer(data, event.size)) {
        owe(buffer, range);
        return;
    }
    event.mode = DATA_CALL;
    log_data(event, data);
    ledger_keep_input(buffer->buffer.memory, range, NULL);
    if (memory_is_busy(buffer->buffer.memory, range))
        ledger_expose(buffer->buffer.memory, range);
    addresses_find_pointers(buffer, range, DATA_CALL);
}

void contents_take_read(struct object *buffer, struct event event, const uint8_t *data)
{
    if (omit_data(event))
        return;
    struct range rest = buffer_range(buffer, event.offset, event.size), piece;
    for (bool is_busy; memory_next_piece(buffer->buffer.memory, &rest, &piece, &is_busy);) {
        event.size = range_size(piece);
        event.mode = is_busy ? DATA_RACING : DATA_CALL;
        log_data(event, data);
        data += event.size;
        event.offset += event.size;
        event.duration = 0;
    }
}

void contents_accept_copy(struct object *buffer, struct range range, bool may_hold_results)
{
    struct memory *memory = buffer->buffer.memory;
    if (!contents_are_kept())
        return;
    memory->device_changes++;
    memory->was_bound |= may_hold_results;
    if (memory->host && may_hold_results) {
        ledger_keep_results(memory, range, RESULTS_UNREAD, NULL);
        ledger_set(memory, range, CONTENT_STORED);
    } else {
        ledger_keep_input(memory, range, NULL);
    }
}
