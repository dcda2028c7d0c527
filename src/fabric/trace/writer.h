/* Writes invocations, from any producer: a cycle's states go into the block, and other events are
 * listed. It counts everything and stores what the filter keeps. It survives a lack of memory. */
#pragma once

#include "fabric/trace/beat.h"
#include "fabric/trace/run.h"

/* Where the chunks go. The first `plain_size` bytes of the content are not to be compressed. */
struct trace_sink {
    bool (*write)(void *context, uint16_t kind, const uint8_t *content, size_t plain_size,
                  size_t size, struct error *error);
    void *context;
};

struct trace_writer {
    struct cycle_block block; /* a producer fills the cycle at `length`, and then adds 1 to that */
    struct statistics statistics;

    struct trace_sink sink;
    struct filter filter;
    uint64_t key; /* tells the invocation's chunks from others in its stream */
    bool *is_kept, is_filtered;
    struct bytes listed, content;
    uint64_t previous_cycle, lowest_cycle, highest_cycle; /* of the listed events */
    struct bytes tokens;
    uint64_t token_cycle, *token_values; /* the latest in that list */
    struct bytes beats;
    uint64_t beat_cycle;
    struct allocations allocations;
};

/* Once for all the invocations that will name the checksum. */
bool trace_write_design(struct trace_sink sink, const struct design *design, uint64_t *checksum,
                        struct error *error);

/* Free the writer whether this fails or not. */
bool trace_begin(struct trace_writer *writer, struct trace_sink sink, const struct design *design,
                 const struct run_start *start, struct error *error);
/* Events come in order. Within a cycle, a listed one is before the block's, unless it closes. */
bool trace_list(struct trace_writer *writer, const struct cycle_event *event, struct error *error);
/* The value of a transfer in the block. They come by cycle, and within one by channel. */
void trace_add_token(struct trace_writer *writer, uint64_t cycle, uint32_t channel, uint64_t value);
/* What a transfer on a bus says. They come by cycle. */
void trace_add_beat(struct trace_writer *writer, const struct beat *beat);
/* Stores the block and empties it; due when it is full. */
bool trace_flush(struct trace_writer *writer, struct error *error);
bool trace_end(struct trace_writer *writer, const struct run_outcome *outcome, struct error *error);
void trace_writer_free(struct trace_writer *writer);
