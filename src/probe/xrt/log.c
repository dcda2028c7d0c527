#include "probe/xrt/log.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "base/range.h"
#include "probe/core/core.h"
#include "probe/xrt/live_events.h"
#include "probe/xrt/objects.h"
#include "probe/xrt/window.h"
#include "store/write/blob_writer.h"
#include "store/write/notes.h"
#include "store/write/space.h"

#include <inttypes.h>
#include <pthread.h>
#include <unistd.h>

enum {
    EVENTS_LANE_SIZE = 256 << 10,
    MAX_TAIL_SIZE = EVENTS_LANE_SIZE - 4096,
    MAX_FAILURE_TEXT = 16 << 10,
    BYTES_PER_SPACE_CHECK = 256 << 10, /* which is a system call */
};

static struct {
    uint64_t stream;
    struct spool *spool;
    struct blob_writer blobs, images; /* the second only beside a ring, which it outlasts */
    struct lane *events;
    struct live_events live_events;
    pid_t has_frames_in;
    uint64_t now; /* for events with no time of their own, until the probe is left; or 0 */
    uint64_t unchecked_bytes;
    _Atomic uint64_t next_space_check;
    bool is_short_of_space;
} state;

static __thread struct {
    uint64_t stream, id;
} this_thread;

static pthread_key_t thread_end_key;
static bool has_thread_end_key;

static void log_thread_end(void *unused)
{
    (void)unused;
    struct spool *spool =
        probe_has_begun() && this_thread.stream == state.stream ? probe_enter() : NULL;
    if (!spool)
        return;
    if (log_resume(spool))
        log_event((struct event){.kind = EVENT_THREAD_END}, NULL, 0);
    this_thread.stream = 0;
    probe_leave();
}

static uint64_t thread_id(void)
{
    if (this_thread.stream != state.stream) {
        this_thread.stream = state.stream;
        this_thread.id = (uint64_t)KERNEL(gettid, 0);
        if (has_thread_end_key)
            pthread_setspecific(thread_end_key, &this_thread);
    }
    return this_thread.id;
}

/* "Section.key=value" */
static void log_setting(const char *text)
{
    struct error error;
    if (!probe_has_stopped() && !note_text(state.spool, NOTE_XRT_SETTING, text, &error))
        probe_stop(&error);
}

/* In a forked child the parent's state is dropped unfreed: another thread may have been amid it. */
bool log_begin(struct spool *spool, struct error *error)
{
    memset(&state, 0, sizeof state);
    state.stream = spool->header->stream;
    state.spool = spool;
    if (!has_thread_end_key)
        has_thread_end_key = pthread_key_create(&thread_end_key, log_thread_end) == 0;
    if (!note_text(spool, NOTE_BUFFERS, BUFFERS_MODE_NAMES[probe_settings()->buffers], error) ||
        !note_text(spool, NOTE_XRT_VERSION, xrt->version, error) || !window_begin(spool, error) ||
        (xrt->request.last && !blob_writer_begin(&state.images, spool, error)) ||
        !blob_writer_begin(&state.blobs, spool, error))
        return false;
    log_setting("");
    for (struct cursor texts = cursor_over(xrt->request.settings, sizeof xrt->request.settings);
         texts.left > 0 && *texts.at;)
        log_setting(cursor_text(&texts));
    state.events = spool_add_lane(spool, CHUNK_ACCEL_EVENTS, EVENT_WIDTH, EVENTS_LANE_SIZE, error);
    if (xrt->request.last)
        spool->header->ring.first_lane = state.blobs.lane->index;
    return state.events;
}

bool log_resume(const struct spool *spool)
{
    state.now = 0;
    return spool->header->stream == state.stream;
}

void log_set_time(uint64_t time)
{
    state.now = time;
}

uint64_t log_clock(void)
{
    return window_is_open() ? clock_now() : 0;
}

struct event event_of(const struct call *call, enum event_kind kind, uint64_t object)
{
    return (struct event){.kind = kind,
                          .time = call->start,
                          .duration =
                              call->start ? range_size((struct range){call->start, call->end}) : 0,
                          .object = object};
}

/* Writes the event's fields and returns the room for its tail, or NULL. */
static uint8_t *stage(struct event *event, size_t tail_size)
{
    if (!window_is_open() || probe_has_stopped())
        return NULL;
    struct error error;
    struct staged_row *row = spool_reserve(state.spool, state.events, tail_size, &error);
    if (!row) {
        probe_stop(&error);
        return NULL;
    }
    event->thread = thread_id();
    if (!event->time)
        event->time = state.now ?: clock_now();
    return mempcpy(row->fields, event, sizeof *event);
}

static void write_event(struct event event, const void *tail, size_t tail_size)
{
    uint8_t *scratch = stage(&event, tail_size);
    if (!scratch)
        return;
    if (tail_size)
        memcpy(scratch, tail, tail_size);
    lane_commit(state.events, tail_size);
}

void log_event(struct event event, const void *tail, size_t tail_size)
{
    if (xrt->request.last || (!window_is_open() && !window_is_over()))
        xrt_require(live_events_add(&state.live_events, &event, tail, tail_size));
    if (event.kind == EVENT_START && window_is_open() && !state.has_frames_in)
        state.has_frames_in = getpid();
    write_event(event, tail, tail_size);
}

bool log_has_frames(void)
{
    return state.has_frames_in == getpid();
}

static void turn_ring(void)
{
    struct error error;
    if (!spool_drain(state.spool, state.events, &error)) {
        probe_stop(&error);
        return;
    }
    ring_turn(&state.spool->header->ring, &state.spool->header->destination);
    blob_writer_forget(&state.blobs);
}

void log_begin_again(uint64_t frame)
{
    struct live_events *live_events = &state.live_events;
    if (xrt->request.last)
        turn_ring();
    xrt_require(live_events_prune(live_events));
    write_event((struct event){.kind = EVENT_SKIP, .size = live_events->count, .value = frame},
                NULL, 0);
    for (size_t i = 0; i < live_events->count; i++) {
        struct event event = live_events->events[i].event;
        event.time = event.duration = 0;
        write_event(event, live_events->events[i].tail, live_events->events[i].tail_size);
    }
    if (!xrt->request.last)
        live_events_free(live_events);
}

void log_event_with(struct event event, struct bytes *tail)
{
    if (xrt_require(!tail->failed))
        log_event(event, tail->data, tail->size);
    bytes_free(tail);
}

bool log_is_short_of_space(void)
{
    return state.is_short_of_space;
}

/* The latest frame may be just starting, and those in flight have yet to give their results. */
static uint64_t first_unsettled_frame(void)
{
    uint64_t number = max_u64(registry.frame_count, 1);
    for (const struct object *work = registry.earliest; work; work = work->work.later)
        number = min_u64(number, work->work.flight.number ?: number);
    return number - 1;
}

static void check_space(uint64_t size)
{
    struct spool_header *header = state.spool->header;
    state.unchecked_bytes += size;
    if (state.is_short_of_space || state.unchecked_bytes < BYTES_PER_SPACE_CHECK ||
        !header->minds_space || probe_has_stopped())
        return;
    state.unchecked_bytes = 0;
    if (!space_is_short(&header->destination, SHARE_OF_TRACES, &state.next_space_check))
        return;
    state.is_short_of_space = true;
    struct error error;
    uint64_t frame = first_unsettled_frame();
    if (!note_number(state.spool, NOTE_CONTENTS_END, frame, &error))
        probe_stop(&error);
    probe_gap("from frame %" PRIu64 " on, the contents of XRT's buffers are missing: the recording "
              "was nearing half of the disk's free space",
              frame);
}

/* Storing blocks drains only earlier lanes, so the staged event stays where it is. */
bool log_blocks(struct event event, const uint8_t *data, uint64_t *digests)
{
    check_space(event.size);
    if (state.is_short_of_space) {
        event.mode |= DATA_IS_OMITTED;
        write_event(event, NULL, 0);
        return false;
    }
    uint8_t *reference = stage(&event, blob_reference_bound(event.size));
    if (!reference)
        return false;
    size_t size;
    struct error error;
    if (!blob_write(&state.blobs, data, event.size, reference, &size, &error)) {
        probe_stop(&error);
        return false;
    }
    if (digests)
        blob_digests(cursor_over(reference, size), event.size / BLOCK_SIZE, digests);
    lane_commit(state.events, size);
    return true;
}

bool log_image(struct event event, const void *data)
{
    if (blob_reference_bound(event.size) > MAX_TAIL_SIZE)
        return false;
    struct error error;
    struct bytes reference = {0};
    uint8_t *scratch = bytes_extend(&reference, blob_reference_bound(event.size));
    if (scratch && !window_is_over() && !probe_has_stopped() &&
        !blob_write(xrt->request.last ? &state.images : &state.blobs, data, event.size, scratch,
                    &reference.size, &error))
        probe_stop(&error);
    log_event_with(event, &reference);
    return true;
}

void log_data(struct event event, const uint8_t *data)
{
    for (uint64_t left = event.size; left > 0; left -= event.size) {
        event.size = min_u64(left, BYTES_PER_EVENT);
        log_blocks(event, data, NULL);
        data += event.size;
        event.offset += event.size;
        event.duration = 0;
    }
}

void log_failure_event(const struct call *call, struct event event, const char *text)
{
    struct bytes tail = {0};
    bytes_format(&tail, "%s%c%.*s%c", call->hook->name, 0, MAX_FAILURE_TEXT, text, 0);
    log_event_with(event, &tail);
}

void log_failure(const struct call *call, enum failure_mode mode, uint64_t object, const char *text)
{
    struct event event = event_of(call, EVENT_FAILURE, object);
    event.mode = mode;
    log_failure_event(call, event, text);
}
