/* The values that crossed the channels, where a trace has them. */
#pragma once

#include "fabric/survey.h"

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

/* The first difference in what the channels of two sets of invocations carried, whenever they did.
 */
struct token_changes {
    uint64_t compared, with_values, different; /* channels */
    struct messages texts;                     /* the earliest first */
};

/* Where values are not known, the tokens are only counted; with `needs_values`, not even that. */
void token_changes_find(struct token_changes *changes, const struct fabric_survey *const surveys[2],
                        bool needs_values);
