/* A region's content, in memory that does not grow with it. A region is one or more compressed
 * streams. All are checked before any byte is given out, and the damaged ones left out. What
 * remains is runs of bytes, each of which starts with a record. */
#pragma once

#include "formats/darshan/inflater.h"
#include "formats/darshan/log.h"

enum {
    REGION_LONGEST_TAKE = 1 << 20,
};

struct region {
    const struct log *log;
    const char *name;
    uint64_t left; /* in the current run */

    struct inflater *inflater;
    struct run_of_bytes {
        struct range stored;
        uint64_t size;
    } * runs;
    size_t run_count, next_run;
    struct bytes buffer;
    size_t position;
    bool is_buffered; /* whole, so that it need not be inflated again */
    bool is_damaged;
};

/* Adds what is lost to the log's damage. `name` is as in "the NAME region". */
void region_open(struct region *region, const struct log *log, struct range stored,
                 const char *name);
/* Reports that the last `size` bytes of the run made no records, unless that is 0. */
void region_abandon(struct region *region, uint64_t size);
bool region_next_run(struct region *region);
/* Valid until the next call. NULL, and nothing is taken, if the run has fewer bytes left. */
const uint8_t *region_peek(struct region *region, size_t size);
const uint8_t *region_take(struct region *region, size_t size);
void region_close(struct region *region);
