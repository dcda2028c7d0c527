/* A record as the rows that Darshan's parser prints for it. */
#pragma once

#include "io/records.h"

enum {
    LONGEST_COUNTER_NAME = 80,
    CONTAINER_TEXT_SIZE = 80,
};

enum shown_as {
    SHOWN_INTEGER,
    SHOWN_UNSIGNED,
    SHOWN_REAL,
    SHOWN_TEXT,
};

struct counter_row {
    const char *name;
    enum shown_as form;
    union counter_value value;
    const char *text;
};

typedef void counter_taker(const struct counter_row *row, void *context);

void each_counter(const struct record *record, counter_taker *take, void *context);
/* Integers named PREFIX0, PREFIX1 and so on. */
void each_numbered_counter(const char *prefix, const union counter_value values[], size_t count,
                           counter_taker *take, void *context);

/* What a record is of, and where that lies. `name` is NULL if the input has none. */
struct record_place {
    const char *name, *mount, *type;
    char object[48], container[CONTAINER_TEXT_SIZE];
};

void record_locate(const struct io_job *job, const struct record *record,
                   struct record_place *place);
/* "POOL:CONTAINER" from their UUIDs, or "UNKNOWN". */
const char *container_text(const void *uuids, char room[CONTAINER_TEXT_SIZE]);
