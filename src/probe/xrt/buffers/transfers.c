/* The ways of filling and moving a buffer. */
#include "probe/xrt/buffers/transfers.h"

#include "probe/core/core.h"
#include "probe/xrt/buffers/contents.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/log.h"
#include "probe/xrt/observers.h"
#include "probe/xrt/runs/completion.h"

void transfer_prepare_download(struct object *buffer, struct range range)
{
    frames_notice_finished(buffer->buffer.memory, range);
    contents_scan_for_writes(buffer, range);
}

/* A replay repeats these in order: it writes and then uploads, or downloads and then compares. */
void transfer_log_sync(const struct call *call, struct object *buffer, enum sync_mode direction,
                       struct range range)
{
    if (direction == SYNC_TO_DEVICE)
        contents_take_upload(buffer, range);
    struct event event = event_of(call, EVENT_SYNC, buffer->id);
    event.offset = range.start - buffer->buffer.range.start;
    event.size = range_size(range);
    event.mode = direction;
    log_event(event, NULL, 0);
    if (direction == SYNC_FROM_DEVICE)
        contents_take_download(buffer, range);
}

/* A run that finishes during a transfer was racing with it, so this looks only beforehand. */
static void before_filling(struct call *call)
{
    struct object *buffer = object_find(call->self, EVENT_BUFFER);
    if (!buffer)
        return;
    frames_notice_finished(buffer->buffer.memory, buffer_range(buffer, call->offset, call->size));
    buffer->buffer.memory->fills++;
    call->is_filling = true;
}

/* The buffer that the call has acted on. */
static struct object *end_transfer(const struct call *call)
{
    struct object *buffer = object_used(call, call->self, EVENT_BUFFER);
    if (buffer)
        buffer->buffer.memory->fills -= call->is_filling;
    return buffer;
}

static void before_reading(struct call *call)
{
    struct object *buffer = object_find(call->self, EVENT_BUFFER);
    if (buffer)
        transfer_prepare_download(buffer, buffer_range(buffer, call->offset, call->size));
}

static void before_sync(struct call *call)
{
    if (call->number == SYNC_FROM_DEVICE)
        before_reading(call);
    else
        before_filling(call);
}

static void after_sync(struct call *call)
{
    struct object *buffer = end_transfer(call);
    if (call->number > SYNC_FROM_DEVICE)
        probe_gap("%s moved data over a GMIO port, which cannot be replayed", call->hook->name);
    else if (buffer)
        transfer_log_sync(call, buffer, call->number,
                          buffer_range(buffer, call->offset, call->size));
}

const struct observer syncs = {before_sync, after_sync, .only_moves_bytes = true, .has_site = true};

static struct event transfer_event(const struct call *call, enum event_kind kind,
                                   const struct object *buffer)
{
    struct event event = event_of(call, kind, buffer->id);
    event.offset = call->offset;
    event.size = range_size(buffer_range(buffer, call->offset, call->size));
    return event;
}

static void after_writing(struct call *call)
{
    struct object *buffer = end_transfer(call);
    if (buffer)
        contents_take_written(buffer, transfer_event(call, EVENT_WRITE, buffer), call->data);
}

const struct observer writes = {before_filling, after_writing, .only_moves_bytes = true};

static void after_reading(struct call *call)
{
    struct object *buffer = end_transfer(call);
    if (buffer)
        contents_take_read(buffer, transfer_event(call, EVENT_READBACK, buffer), call->data);
}

const struct observer reads = {before_reading, after_reading, .only_moves_bytes = true};

static void before_copying(struct call *call)
{
    before_filling(call);
    struct object *source = object_find(call->other, EVENT_BUFFER);
    if (!source)
        return;
    struct range range = buffer_range(source, call->source_offset, call->size);
    frames_notice_finished(source->buffer.memory, range);
    contents_take_for_use(source, range);
    contents_scan_for_writes(source, range);
}

static void after_copying(struct call *call)
{
    struct object *target = end_transfer(call);
    struct object *source = object_used(call, call->other, EVENT_BUFFER);
    if (!target || !source)
        return;
    contents_restore(source, buffer_range(source, call->source_offset, call->size));
    struct event event = transfer_event(call, EVENT_COPY, target);
    event.other = source->id;
    event.value = call->source_offset;
    log_event(event, NULL, 0);
    /* Without a copy engine, XRT goes through both mappings. */
    bool may_hold_results = source->buffer.memory->was_bound;
    contents_accept_copy(source, buffer_range(source, call->source_offset, call->size),
                         may_hold_results);
    contents_accept_copy(target, buffer_range(target, call->offset, call->size), may_hold_results);
}

const struct observer copies = {before_copying, after_copying, .only_moves_bytes = true};
