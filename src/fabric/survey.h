/* The fabric layer of a whole recording: its designs and their invocations, with the statistics
 * added up. No block is read for this, unless an invocation's outcome is missing. */
#pragma once

#include "fabric/run.h"
#include "store/recording.h"

struct mapped {
    struct design design;
    uint64_t checksum;
    struct statistics sum;
    uint64_t run_count, total_cycles, config_cycles;
    uint64_t broken_count; /* of invocations that deadlocked or failed, and did not just stop */
    uint64_t lacks;        /* in any of its invocations */
    bool is_sampled;       /* nothing is known of it but handshakes */
    const struct fabric_survey *survey;
    struct flow *flow; /* see flow_of */
};

struct block_place {
    const struct chunk *chunk;
    uint64_t lowest, highest; /* cycles */
};

struct fabric_run {
    size_t number;
    const struct stream *stream;
    struct mapped *mapped;
    struct run_start start;
    struct run_outcome outcome;
    uint64_t cycles, event_count;
    bool has_frame;
    uint64_t frame; /* counted through the whole recording, by whoever knows of frames */

    struct block_place *blocks;
    const struct chunk **token_chunks, **beat_chunks;
    size_t block_count, token_chunk_count, beat_chunk_count;
    const struct chunk *outcome_chunk; /* NULL if that is missing */
};

struct fabric_survey {
    struct recording *recording;
    struct mapped **mapped;
    struct fabric_run **runs;
    size_t mapped_count, run_count;
    struct range window; /* the cycles of each invocation that the sums are of */
    struct holdings holdings;
};

void fabric_survey(struct fabric_survey *survey, struct recording *recording);
void fabric_survey_free(struct fabric_survey *survey);
/* Leaves in the survey and its sums only the invocation with this number, or those of this frame.
 */
void fabric_survey_narrow(struct fabric_survey *survey, bool by_frame, uint64_t number);
/* Leaves in the sums and the outcomes only these cycles. Fails if that leaves none, or if they were
 * not all stored. */
bool fabric_survey_window(struct fabric_survey *survey, struct range window, struct error *error);

/* The mean cycles from one firing to the next; 0 if there was no second. */
double firing_interval(const struct mapped *mapped, uint32_t element);

/* `frame` counts within the stream. NULL if that run has no cycles. */
const struct fabric_run *fabric_run_of(const struct fabric_survey *survey,
                                       const struct stream *stream, uint64_t frame, uint64_t run);

/* Those of one invocation, which are put in `holdings`. */
void fabric_run_statistics(struct recording *recording, const struct fabric_run *run,
                           struct statistics *statistics, struct holdings *holdings);
