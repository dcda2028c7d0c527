/* A recording of cycle traces that somebody else's program writes. Each chunk is appended as it
 * comes, so a crash loses only the latest cycles; and no failure ends the program. */
#pragma once

#include "fabric/trace/writer.h"
#include "store/write/spool.h"

struct live_trace {
    struct spool spool;
    struct lane *lane; /* NULL unless it is open */
    uint8_t *room;
    struct trace_sink sink;
};

/* Replaces an earlier recording, and refuses any other file that is not empty. */
bool live_trace_open(struct live_trace *trace, const char *path, struct error *error);
/* Also for one that is zeroed, or failed to open. */
bool live_trace_close(struct live_trace *trace, struct error *error);
