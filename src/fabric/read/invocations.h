/* A recording's designs and their invocations, as fabric/analysis/survey.h finds them. */
#pragma once

#include "fabric/trace/run.h"
#include "store/read/recording.h"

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
    struct allocations allocations;
};

/* The mean cycles from one firing to the next; 0 if there was no second. */
double firing_interval(const struct mapped *mapped, uint32_t element);

/* Adds a chunk to the recording's damage. */
void fabric_note_malformed(struct recording *recording, const struct chunk *chunk, const char *why);
/* What follows the plain part of a chunk. */
bool fabric_load_body(struct recording *recording, const struct chunk *chunk, struct bytes *content,
                      struct cursor *body);
