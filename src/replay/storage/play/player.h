/* Plays one thread's steps, and adds what came of them to its host's outcome. */
#pragma once

#include "replay/storage/figures.h"
#include "replay/storage/play/gates.h"
#include "replay/storage/target/target.h"

enum {
    SHOWN_DIFFERENCES = 10,
    NOISE_PERIOD = (1 << 20) + 4096, /* longer than what a file system compresses at once */
    LARGEST_TRANSFER = 256 << 20,    /* a larger one is made in pieces */
};

struct outcome {
    uint64_t indirect_opens;
    uint64_t difference_count;
    struct differing_step {
        struct io_step step;
        int64_t rank;
        int64_t result; /* as a target gives it */
    } differences[SHOWN_DIFFERENCES];
};

/* What one thread did, in a host's log of calls. Times count from the start. */
struct call_block {
    uint32_t process, count;
    struct op ops[BLOCK_STEPS]; /* their files are positions in the job, plus 1 */
};

/* One run of a plan on one host. */
struct playing {
    const struct plan *plan;
    struct target *target;
    bool keeps_pace;
    int log_fd; /* for blocks, each cut off after its calls; or -1 */
    uint8_t *noise;
    struct gates gates;
    uint64_t start;
    /* These two are in shared memory. */
    struct figures *figures;
    struct outcome *outcome;
};

/* Aligned for O_DIRECT, and filled with bytes that do not compress. The caller frees it. */
uint8_t *noise_new(size_t size);
void noise_fill(uint8_t *data, size_t size);

/* Makes an untimed step that has no slot. A file is filled with fresh noise, in `buffer`, which has
 * NOISE_PERIOD bytes. Gives 0, or an errno. */
int perform_untimed(struct performer performer, const struct io_step *step, uint8_t *buffer);

void play_thread(const struct playing *playing, size_t process, const struct planned_thread *thread,
                 struct open_file slots[]);

/* For what cannot be handed back from a thread or a child. The janitor cleans up. */
__attribute__((noreturn)) void abandon_replay(const char *failed_action);
