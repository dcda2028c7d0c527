/* A record as the rows that Darshan's parser prints for it. */
#pragma once

#include "storage/counters/records.h"

enum {
    CONTAINER_TEXT_SIZE = 80,
};

void each_counter(const struct record *record, counter_taker *take, void *context);

/* What a record is of, and where that lies. `name` is NULL if the input has none. */
struct record_place {
    const char *name, *mount, *type;
    char object[48], container[CONTAINER_TEXT_SIZE];
};

void record_locate(const struct io_job *job, const struct record *record,
                   struct record_place *place);
/* "POOL:CONTAINER" from their UUIDs, or "UNKNOWN". */
const char *container_text(const void *uuids, char scratch[CONTAINER_TEXT_SIZE]);
