/* The memory that a replay shares with the child that runs XRT. The child keeps it up to date, so
 * whatever it had found is there after a hang or a crash. */
#pragma once

#include "accel/describe.h"

#include <limits.h>
#include <stdatomic.h>

enum difference_kind {
    DIFFERENCE_NONE,
    DIFFERENCE_OF_BYTES,
    DIFFERENCE_OF_STATE, /* the frame ended in another way, or only one of the two would start */
};

enum {
    STATE_REFUSED = 16, /* not one of XRT's */
};

struct difference {
    enum difference_kind kind;
    struct place place;
    struct place rival; /* another run that had the bytes, if nothing shows which wrote them */
    bool has_rival;
    uint64_t recorded, replayed; /* the byte, or the state */
    char error[256];             /* what XRT said in the replay */
};

struct replay_counts {
    uint64_t frames;
    uint64_t compared_frames, differing_frames; /* the second also by their state */
    uint64_t doubtful_frames; /* their bytes differ, but the host may have been the writer */
    uint64_t compared_bytes, differing_bytes;
    uint64_t failed_again, finished_now; /* frames that failed, or never finished, when recorded */
};

struct replayed_time {
    uint64_t label_key, frames, total_time;
};

struct board {
    /* For the child: */
    char library[PATH_MAX];
    uint64_t stream, first_frame, device;
    bool has_device;

    /* From the child: */
    _Atomic uint64_t heartbeat; /* odd while it is acting, and it changes with each act */
    char activity[64];          /* "waiting for", when `frame` is set; else a whole phrase */
    bool has_frame;
    uint64_t frame;
    char label[NAME_SIZE];
    bool is_complete;
    struct error failure;
    char xrt_version[32];
    struct replay_counts counts;
    struct difference first_difference;
    size_t time_count;
    struct replayed_time times[];
};

static inline size_t board_size(size_t time_count)
{
    return sizeof(struct board) + time_count * sizeof(struct replayed_time);
}
