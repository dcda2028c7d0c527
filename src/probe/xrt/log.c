#include "probe/xrt/log.h"

#include "base/clock.h"
#include "base/range.h"
#include "probe/core.h"
#include "probe/xrt/objects.h"
#include "store/blob_writer.h"
#include "store/notes.h"

#include <pthread.h>
#include <unistd.h>

enum {
    EVENTS_LANE_SIZE = 256 << 10,
    MAX_TAIL_SIZE = EVENTS_LANE_SIZE - 4096,
    BYTES_PER_EVENT = 64 * BLOCK_SIZE,
    MAX_FAILURE_TEXT = 16 << 10,
};

static struct {
    uint64_t stream;
    struct spool *spool;
    struct blob_writer blobs;
    struct lane *events;
} state;

static __thread struct {
    uint64_t stream, id;
} this_thread;

static pthread_key_t thread_end_key;
static bool has_thread_end_key;

static void log_thread_end(void *unused)
{
    (void)unused;
    if (!probe_has_begun() || this_thread.stream != state.stream || !log_enter())
        return;
    log_event((struct event){.kind = EVENT_THREAD_END}, NULL, 0);
    this_thread.stream = 0;
    probe_leave();
}

static uint64_t thread_id(void)
{
    if (this_thread.stream != state.stream) {
        this_thread.stream = state.stream;
        this_thread.id = (uint64_t)gettid();
        if (has_thread_end_key)
            pthread_setspecific(thread_end_key, &this_thread);
    }
    return this_thread.id;
}

/* In a forked child the parent's state is dropped unfreed: another thread may have been amid it. */
static bool begin(struct spool *spool, struct error *error)
{
    state.stream = spool->header->stream;
    state.spool = spool;
    objects_forget_all();
    if (!has_thread_end_key)
        has_thread_end_key = pthread_key_create(&thread_end_key, log_thread_end) == 0;
    return note_text(spool, NOTE_BUFFERS, BUFFERS_MODE_NAMES[probe_settings()->buffers], error) &&
           note_text(spool, NOTE_XRT_VERSION, xrt->version, error) &&
           blob_writer_begin(&state.blobs, spool, error) &&
           (state.events =
                spool_add_lane(spool, CHUNK_ACCEL_EVENTS, EVENT_WIDTH, EVENTS_LANE_SIZE, error));
}

bool log_enter(void)
{
    struct spool *spool = probe_enter();
    if (!spool)
        return false;
    struct error error;
    if (spool->header->stream == state.stream || begin(spool, &error))
        return true;
    probe_stop(&error);
    probe_leave();
    return false;
}

void log_lack_of_memory(void)
{
    probe_stop(&(struct error){"out of memory"});
}

struct event event_of(const struct call *call, enum event_kind kind, uint64_t object)
{
    return (struct event){
        .kind = kind, .time = call->start, .duration = call->end - call->start, .object = object};
}

/* Writes the event's fields and returns the room for its tail, or NULL. */
static uint8_t *stage(struct event *event, size_t tail_size)
{
    if (probe_has_stopped())
        return NULL;
    struct error error;
    struct staged_row *row = spool_reserve(state.spool, state.events, tail_size, &error);
    if (!row) {
        probe_stop(&error);
        return NULL;
    }
    event->thread = thread_id();
    if (!event->time)
        event->time = clock_now();
    return mempcpy(row->fields, event, sizeof *event);
}

void log_event(struct event event, const void *tail, size_t tail_size)
{
    uint8_t *room = stage(&event, tail_size);
    if (!room)
        return;
    if (tail_size)
        memcpy(room, tail, tail_size);
    lane_commit(state.events, tail_size);
}

void log_event_with(struct event event, struct bytes *tail)
{
    if (log_require(!tail->failed))
        log_event(event, tail->data, tail->size);
    bytes_free(tail);
}

/* Storing blocks drains only earlier lanes, so the staged event stays where it is. */
static uint64_t log_blob(struct event event, const void *data)
{
    uint8_t *reference = stage(&event, blob_reference_bound(event.size));
    if (!reference)
        return 0;
    size_t size;
    struct error error;
    if (!blob_write(&state.blobs, data, event.size, reference, &size, &error)) {
        probe_stop(&error);
        return 0;
    }
    lane_commit(state.events, size);
    return checksum_of(reference, size);
}

bool log_image(struct event event, const void *data)
{
    if (blob_reference_bound(event.size) > MAX_TAIL_SIZE)
        return false;
    log_blob(event, data);
    return true;
}

static uint64_t add_to_digest(uint64_t digest, uint64_t piece)
{
    return digest * 0x9e3779b97f4a7c15ULL + piece;
}

uint64_t log_data(struct event event, const uint8_t *data)
{
    uint64_t digest = 0;
    for (uint64_t left = event.size; left > 0; left -= event.size) {
        event.size = min_u64(left, BYTES_PER_EVENT);
        digest = add_to_digest(digest, log_blob(event, data));
        data += event.size;
        event.offset += event.size;
        event.duration = 0;
    }
    return digest;
}

uint64_t digest_of(const uint8_t *data, uint64_t size)
{
    uint64_t digest = 0;
    uint8_t reference[blob_reference_bound(BYTES_PER_EVENT)];
    for (uint64_t done = 0; done < size; done += BYTES_PER_EVENT) {
        size_t used = blob_identify(data + done, min_u64(size - done, BYTES_PER_EVENT), reference);
        digest = add_to_digest(digest, checksum_of(reference, used));
    }
    return digest;
}

void log_failure(const struct call *call, enum failure_mode mode, uint64_t object, const char *text)
{
    struct event event = event_of(call, EVENT_FAILURE, object);
    event.mode = mode;
    struct bytes tail = {0};
    bytes_format(&tail, "%s%c%.*s%c", call->hook->name, 0, MAX_FAILURE_TEXT, text, 0);
    log_event_with(event, &tail);
}
