#include "probe/xrt/contents.h"

#include "probe/core.h"
#include "probe/xrt/device_bytes.h"
#include "probe/xrt/log.h"
#include "probe/xrt/memory.h"
#include "probe/xrt/window.h"

#include <stdlib.h>
#include <sys/mman.h>

/* Bytes with no state have never been stored. */
enum content_state {
    CONTENT_STORED = 1,
    CONTENT_OWED = 2,    /* synced while a run had them, and still to be taken */
    CONTENT_EARLIER = 3, /* from before the recording began */
};

enum {
    COMPARE_STEP = 4096,
    SMALLEST_GAP = 64, /* changes closer together than this are stored as one */
};

static bool keeps_data(void)
{
    return probe_settings()->buffers != BUFFERS_NONE && window_is_open();
}

static void set_state(struct memory *memory, struct range range, uint8_t state)
{
    struct range rest = range;
    struct span first;
    if (spans_next(&memory->states, &rest, &first) && first.value &&
        *(const uint8_t *)first.value == state && range_is_empty(rest))
        return;
    log_require(spans_set(&memory->states, range, &state));
    memory->owed_count += state == CONTENT_OWED;
}

/* Writes only what differs, so that the shadow of untouched memory takes no room. */
static void update_shadow(struct memory *memory, struct range range)
{
    for (uint64_t at = range.start; memory->host && memory->shadow && at < range.end;
         at += COMPARE_STEP) {
        size_t size = min_u64(COMPARE_STEP, range.end - at);
        if (memcmp(memory->shadow + at, memory->host + at, size) != 0)
            memcpy(memory->shadow + at, memory->host + at, size);
    }
}

static struct event event_for(const struct object *buffer, enum event_kind kind, struct range range,
                              enum data_mode cause)
{
    return (struct event){.kind = kind,
                          .object = buffer->id,
                          .offset = range.start - buffer->buffer.range.start,
                          .size = range_size(range),
                          .mode = cause};
}

static uint64_t take(struct object *buffer, enum event_kind kind, struct range range,
                     enum data_mode cause)
{
    struct memory *memory = buffer->buffer.memory;
    update_shadow(memory, range);
    set_state(memory, range, CONTENT_STORED);
    const uint8_t *bytes = memory->shadow ? memory->shadow : memory->host;
    return log_data(event_for(buffer, kind, range, cause), bytes + range.start);
}

static bool needs_new_shadow(const struct memory *memory)
{
    return probe_settings()->buffers == BUFFERS_SCAN && memory->host && memory->size &&
           !memory->shadow;
}

static bool add_shadow(struct memory *memory)
{
    void *shadow = mmap(NULL, memory->size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    memory->shadow = log_require(shadow != MAP_FAILED) ? shadow : NULL;
    return memory->shadow;
}

void contents_take_initial(struct memory *memory)
{
    if (!memory->host || !keeps_data() || memory->size == 0)
        return;
    struct range whole = {0, memory->size};
    if (needs_new_shadow(memory) && add_shadow(memory)) {
        update_shadow(memory, whole);
        set_state(memory, whole, CONTENT_STORED);
    }
    /* The NPU's driver syncs user memory when it makes a buffer of it. */
    if (memory->shadow || memory->is_user_memory)
        log_data((struct event){.kind = EVENT_WRITE, .object = memory->id, .size = memory->size},
                 memory->shadow ? memory->shadow : memory->host);
}

void contents_take_aliased(struct memory *memory, struct range rest)
{
    bool is_busy;
    for (struct range piece; keeps_data() && memory_next_piece(memory, &rest, &piece, &is_busy);) {
        if (is_busy)
            continue;
        update_shadow(memory, piece);
        log_data((struct event){.kind = EVENT_WRITE,
                                .object = memory->id,
                                .offset = piece.start,
                                .size = range_size(piece)},
                 memory->host + piece.start);
    }
}

static uint64_t first_change(const struct memory *memory, struct range range)
{
    uint64_t at = range.start;
    while (at < range.end) {
        size_t size = min_u64(COMPARE_STEP, range.end - at);
        if (memcmp(memory->shadow + at, memory->host + at, size) != 0)
            break;
        at += size;
    }
    while (at < range.end && memory->shadow[at] == memory->host[at])
        at++;
    return at;
}

static uint64_t end_of_change(const struct memory *memory, struct range range)
{
    uint64_t end = range.start;
    for (size_t size; (size = min_u64(SMALLEST_GAP, range.end - end)) > 0; end += size)
        if (memcmp(memory->shadow + end, memory->host + end, size) == 0)
            break;
    while (end > range.start + 1 && memory->shadow[end - 1] == memory->host[end - 1])
        end--;
    return max_u64(end, range.start + 1);
}

static void take_changes(struct object *buffer, enum event_kind kind, struct range rest)
{
    const struct memory *memory = buffer->buffer.memory;
    while ((rest.start = first_change(memory, rest)) < rest.end) {
        struct range change = {rest.start, end_of_change(memory, rest)};
        take(buffer, kind, change, DATA_SCAN);
        rest.start = change.end;
    }
}

static void remember_upload(struct buffer *buffer, struct range range, uint64_t digest)
{
    buffer->last_upload = range;
    buffer->last_upload_digest = digest;
}

static uint8_t *room_for_pieces(struct range range)
{
    return malloc(range_size(range) < BYTES_PER_EVENT ? range_size(range) + 1 : BYTES_PER_EVENT);
}

/* One event's worth at a time. Without a way to the device's bytes, the host's must do. */
static void restore(struct object *buffer, struct range rest)
{
    struct memory *memory = buffer->buffer.memory;
    uint8_t *room = room_for_pieces(rest);
    bool is_as_uploaded = memory->host;
    for (struct range piece = {0, rest.start}; log_require(room) && piece.end < rest.end;) {
        piece = range_at(piece.end, min_u64(rest.end - piece.end, BYTES_PER_EVENT));
        const uint8_t *host = memory->host ? memory->host + piece.start : NULL;
        const uint8_t *device = device_bytes_read(buffer, piece, room) ? room : host;
        if (device != room)
            probe_gap("the device cannot copy between buffers, so what earlier frames computed is "
                      "missing unless the program had read it back");
        if (device)
            log_data(event_for(buffer, EVENT_WRITE, piece, DATA_RESTORED), device);
        if (host && memcmp(host, device, range_size(piece)) != 0) {
            log_data(event_for(buffer, EVENT_WRITE, piece, DATA_FIRST_USE), host);
            is_as_uploaded = false;
        }
    }
    free(room);
    if (is_as_uploaded)
        remember_upload(&buffer->buffer, rest,
                        digest_of(memory->host + rest.start, range_size(rest)));
    update_shadow(memory, rest);
    set_state(memory, rest, CONTENT_STORED);
}

/* Deals with one range that no run is bound to, by the state of each part of it. `changes_are`
 * says what a change found by scanning is; missing parts are taken only `for_use`. */
static void examine(struct object *buffer, struct range rest, enum event_kind changes_are,
                    bool for_use)
{
    struct memory *memory = buffer->buffer.memory;
    for (struct span part; spans_next(&memory->states, &rest, &part);) {
        uint8_t state = part.value ? *(const uint8_t *)part.value : 0;
        if (state == CONTENT_STORED && memory->shadow)
            take_changes(buffer, changes_are, part.range);
        else if (state != CONTENT_STORED && state != CONTENT_EARLIER && for_use)
            take(buffer, EVENT_WRITE, part.range, state ? DATA_LATE : DATA_FIRST_USE);
    }
}

/* Returns whether all of the range could be examined. */
static bool examine_free_parts(struct object *buffer, struct range rest,
                               enum event_kind changes_are, bool for_use)
{
    struct handle held;
    if (!buffer_hold(buffer, rest, &held))
        return false;
    bool is_busy, is_complete = true;
    for (struct range piece; memory_next_piece(buffer->buffer.memory, &rest, &piece, &is_busy);) {
        if (!is_busy)
            examine(buffer, piece, changes_are, for_use);
        is_complete &= !is_busy;
    }
    xrt->edge->release(held);
    return is_complete;
}

/* Calls `act` on the parts of the range that no run is bound to, while they stay mapped. */
static void each_free_part(struct object *buffer, struct range rest,
                           void (*act)(struct object *buffer, struct range range))
{
    struct handle held = {0};
    if (buffer->buffer.memory->host && !buffer_hold(buffer, rest, &held))
        return;
    bool is_busy;
    for (struct range piece; memory_next_piece(buffer->buffer.memory, &rest, &piece, &is_busy);)
        if (!is_busy)
            act(buffer, piece);
    xrt->edge->release(held);
}

void contents_restore(struct object *buffer, struct range rest)
{
    const struct memory *memory = buffer->buffer.memory;
    for (struct span part; memory->is_earlier && spans_next(&memory->states, &rest, &part);)
        if (part.value && *(const uint8_t *)part.value == CONTENT_EARLIER)
            each_free_part(buffer, part.range, restore);
}

void contents_forget_all(void)
{
    size_t position = 0;
    for (struct memory *memory;
         keeps_data() && (memory = idmap_next(&registry.memories, &position));) {
        if (needs_new_shadow(memory))
            add_shadow(memory);
        set_state(memory, (struct range){0, memory->size}, CONTENT_EARLIER);
        memory->is_earlier = true;
        memory->owed_count++;
    }
    position = 0;
    for (struct object *object; (object = idmap_next(&registry.by_id, &position));)
        if (object->kind == EVENT_BUFFER)
            remember_upload(&object->buffer, (struct range){0}, 0);
}

void contents_take_for_use(struct object *object, struct range range)
{
    struct buffer *buffer = &object->buffer;
    struct memory *memory = buffer->memory;
    if (!keeps_data() || (!memory->shadow && buffer->taken_at == memory->owed_count + 1))
        return;
    contents_restore(object, range);
    if (examine_free_parts(object, range, EVENT_WRITE, true) &&
        range_size(range_overlap(range, buffer->range)) == range_size(buffer->range))
        buffer->taken_at = memory->owed_count + 1;
}

void contents_scan_for_writes(struct object *buffer, struct range range)
{
    if (buffer->buffer.memory->shadow)
        examine_free_parts(buffer, range, EVENT_WRITE, false);
}

void contents_scan_after_run(struct object *buffer)
{
    if (buffer->buffer.memory->shadow)
        examine_free_parts(buffer, buffer->buffer.range,
                           buffer->buffer.is_shared ? EVENT_READBACK : EVENT_WRITE, false);
}

/* Threads that share weights often upload them again, unchanged, while another's run has them. */
static bool is_already_stored(const struct buffer *buffer, struct range range)
{
    const struct memory *memory = buffer->memory;
    if (memory->shadow)
        return first_change(memory, range) == range.end;
    return range.start == buffer->last_upload.start && range.end == buffer->last_upload.end &&
           digest_of(memory->host + range.start, range_size(range)) == buffer->last_upload_digest;
}

static void owe(struct object *buffer, struct range range)
{
    set_state(buffer->buffer.memory, range, CONTENT_OWED);
    log_event(event_for(buffer, EVENT_UNOBSERVED, range, 0), NULL, 0);
}

void contents_take_upload(struct object *object, struct range rest)
{
    struct buffer *buffer = &object->buffer;
    if (!keeps_data() || !buffer->memory->host)
        return;
    bool is_busy;
    for (struct range piece; memory_next_piece(buffer->memory, &rest, &piece, &is_busy);) {
        if (!is_busy)
            remember_upload(buffer, piece, take(object, EVENT_WRITE, piece, DATA_SYNC));
        else if (!is_already_stored(buffer, piece))
            owe(object, piece);
    }
}

void contents_take_download(struct object *object, struct range rest)
{
    struct memory *memory = object->buffer.memory;
    if (!keeps_data() || !memory->host)
        return;
    bool is_busy;
    for (struct range piece; memory_next_piece(memory, &rest, &piece, &is_busy);) {
        if (!is_busy || !object->buffer.is_shared)
            update_shadow(memory, piece);
        log_data(event_for(object, EVENT_READBACK, piece, is_busy ? DATA_RACING : DATA_SYNC),
                 memory->host + piece.start);
    }
}

static bool comes_from_busy_buffer(const uint8_t *data, uint64_t size)
{
    const struct memory *source = memory_at(data);
    return source && memory_is_busy(source, range_at((uint64_t)(data - source->host), size));
}

static bool omit_data(struct event event)
{
    if (keeps_data())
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
    remember_upload(&buffer->buffer, range, log_data(event, data));
    contents_accept(buffer, range);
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

void contents_accept(struct object *buffer, struct range range)
{
    if (!keeps_data())
        return;
    update_shadow(buffer->buffer.memory, range);
    set_state(buffer->buffer.memory, range, CONTENT_STORED);
}

/* What equals the host's own copy was an input, or has been read back. */
static void take_final(struct object *buffer, struct range rest)
{
    const uint8_t *host = buffer->buffer.memory->host;
    if (host && buffer->buffer.is_shared && is_already_stored(&buffer->buffer, rest))
        return;
    uint8_t *room = room_for_pieces(rest);
    for (struct range piece = {0, rest.start}; room && piece.end < rest.end;) {
        piece = range_at(piece.end, min_u64(rest.end - piece.end, BYTES_PER_EVENT));
        if (device_bytes_read(buffer, piece, room) &&
            (!host || buffer->buffer.is_shared ||
             memcmp(host + piece.start, room, range_size(piece)) != 0))
            log_data(event_for(buffer, EVENT_READBACK, piece, DATA_FINAL), room);
    }
    free(room);
}

void contents_take_final(void)
{
    size_t position = 0;
    for (struct object *object; keeps_data() && (object = idmap_next(&registry.by_id, &position));)
        if (object->kind == EVENT_BUFFER && object->buffer.was_bound)
            each_free_part(object, object->buffer.range, take_final);
}
