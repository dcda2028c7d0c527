/* The memory that a replay shares with the child that runs XRT. The child keeps it up to date, so
 * whatever it had found is there after a hang or a crash. */
#pragma once

#include "accel/model/describe.h"
#include "accel/model/typing.h"
#include "base/app/tolerance.h"
#include "replay/replacements.h"

#include <limits.h>
#include <stdatomic.h>

enum difference_kind {
    DIFFERENCE_NONE,
    DIFFERENCE_OF_BYTES,
    DIFFERENCE_OF_DIGEST, /* somewhere in a result that the program did not read back */
    DIFFERENCE_OF_STATE,  /* the frame ended in another way, or only one of the two would start */
};

enum {
    STATE_REFUSED = 16, /* not one of XRT's */
    MOST_DEVICES = 16,
    MOST_REPLACEMENTS = 16,
    MOST_SETTINGS = 64,
    SAMPLE_RING = 1 << 17,
};

struct difference {
    enum difference_kind kind;
    struct place place;
    struct place rival; /* another run that had the bytes, if nothing shows which wrote them */
    bool has_rival;
    uint64_t recorded, replayed; /* the byte, or the state */
    uint64_t size;               /* of the bytes that a digest covers */
    bool has_unchecked_inputs;   /* in its frame or an earlier one */
    bool came_late; /* the recorded bytes became the replay's after their digest was taken */
    uint64_t unverified_before, nearest_unverified; /* earlier frames, which may be at fault */
    char error[256];                                /* what XRT said in the replay */
    uint64_t iteration;
    char type[16]; /* empty if the bytes are no whole element of a known type; else: */
    uint64_t element;
    long double recorded_value, replayed_value;
};

struct replay_counts {
    uint64_t frames;                            /* this and the bytes are of all the iterations */
    uint64_t compared_frames, differing_frames; /* the second also by their state */
    uint64_t doubtful_frames;   /* their bytes differ, but the host may have been the writer */
    uint64_t unmeasured_frames; /* their digests differ, and a tolerance needs the bytes */
    uint64_t compared_bytes, differing_bytes, digested_bytes;
    uint64_t relocated_addresses;            /* inside buffers */
    uint64_t varying_frames, watched_frames; /* from one iteration to another */
    uint64_t tolerated_elements;
    double largest_tolerated;
    uint64_t failed_again, finished_now; /* frames that failed, or never finished, when recorded */
};

/* How to replay. */
struct directions {
    uint64_t iterations;
    bool has_device;
    uint64_t device; /* for all that have no substitute */
    struct {
        uint64_t recorded, device;
    } substitutes[MOST_DEVICES];
    struct {
        uint64_t key; /* the checksum of the recorded image's reference */
        char path[PATH_MAX];
    } replacements[MOST_REPLACEMENTS];
    struct buffer_replacement buffers[MOST_REPLACEMENTS];
    size_t substitute_count, replacement_count, buffer_count;
    struct typing typing;
    struct tolerance tolerance;
};

struct shared_state {
    /* For the child: */
    char library[PATH_MAX];
    uint64_t stream, first_frame;
    bool reads_files; /* those that the events name, which only weft's own import may do */
    struct directions directions;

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
    struct setting_note {
        char key[96], recorded[160], replayed[160]; /* a value is empty where it is not set */
    } settings[MOST_SETTINGS]; /* that were applied, in which case the two are equal; or differ */
    size_t setting_count;
    struct place first_doubt;
    /* The first bytes that changed during a recorded frame, and that the replay left as they were.
     */
    struct place untouched;
    bool has_untouched;
    struct difference first_difference;
    struct difference first_variation; /* of its place, only the argument */

    /* The times of completed frames, which the parent takes away. */
    _Atomic uint64_t samples_given, samples_taken;
    struct sample {
        uint64_t frame_key, time;
    } samples[SAMPLE_RING];
};
