/* Writes the accelerator layer's events, in one order for the whole process. A failure stops the
 * recording, after which these functions do nothing, so callers need not check. Outside the window
 * they write nothing either. */
#pragma once

#include "accel/record/event.h"
#include "base/containers/bytes.h"
#include "base/error.h"
#include "base/range.h"
#include "probe/xrt/call.h"

#include <stdlib.h>

enum {
    BYTES_PER_EVENT = 4 << 20,
};

struct spool;

/* On entering the probe. False if the log has yet to begin in this spool's stream. */
bool log_resume(const struct spool *spool);
bool log_begin(struct spool *spool, struct error *error);

/* The time; or 0 outside the window, where it would go unused. */
uint64_t log_clock(void);

/* Until the probe is left, events with no time get this one, which spares reading the clock. */
void log_set_time(uint64_t time);

/* An event with the times of `call`. */
struct event event_of(const struct call *call, enum event_kind kind, uint64_t object);

/* Fills in the thread, and the time if it is 0. */
void log_event(struct event event, const void *tail, size_t tail_size);
/* The same with a tail that was built up, which it frees. */
void log_event_with(struct event event, struct bytes *tail);
/* One event that holds `event.size` bytes; false if that is too many. */
bool log_image(struct event event, const void *data);
/* As many events as `event.size` bytes need. */
void log_data(struct event event, const uint8_t *data);
/* Whether the bytes of buffers are now left out, to spare the disk. Their events go on. */
bool log_is_short_of_space(void);
/* One event, of at most BYTES_PER_EVENT. Gives the digest of each whole block, if it can. */
bool log_blocks(struct event event, const uint8_t *data, uint64_t *digests);

void log_failure(const struct call *call, enum failure_mode mode, uint64_t object,
                 const char *text);
/* The same, from an event with more fields set. */
void log_failure_event(const struct call *call, struct event event, const char *text);

/* States all that exists, so that the recording can begin with this frame. A ring turns. */
void log_begin_again(uint64_t frame);
/* Whether this process has recorded any. */
bool log_has_frames(void);

/* Room for any piece that next_event_piece cuts off the range. The caller frees it. */
static inline uint8_t *room_for_pieces(struct range range)
{
    return malloc(min_u64(range_size(range) + 1, BYTES_PER_EVENT));
}

/* Cuts one event's worth off `*rest`. */
static inline bool next_event_piece(struct range *rest, struct range *piece)
{
    *piece = range_at(rest->start, min_u64(range_size(*rest), BYTES_PER_EVENT));
    rest->start = piece->end;
    return !range_is_empty(*piece);
}
