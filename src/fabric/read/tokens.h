/* The values that crossed the channels, where a trace has them. */
#pragma once

#include "fabric/read/invocations.h"

struct token {
    uint64_t cycle, value;
    uint32_t channel;
};

struct token_reader {
    struct recording *recording;
    const struct fabric_run *run;
    size_t next_chunk;
    struct bytes content;
    struct cursor rest;
    uint64_t cycle, *values;
};

void token_reader_open(struct token_reader *reader, struct recording *recording,
                       const struct fabric_run *run);
/* By cycle, then by channel. Adds what is malformed to the recording's damage. */
bool token_reader_next(struct token_reader *reader, struct token *token);
void token_reader_close(struct token_reader *reader);
