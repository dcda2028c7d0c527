/* A journal is the part of a spool in which one thread at a time records storage operations. It has
 * a ring of the latest operations, and a heap with a packed tally for each file.
 *
 * A full ring is drained: appended to the trace, then folded into the tallies. Each changed tally
 * is written anew beside the old, and says how many of the journal's operations it covers. So a
 * kill may come at any instruction, and whoever flushes the spool counts each operation once.
 *
 * The tallies of files that the process has forgotten leave the heap early, through a lane of rows.
 *
 * Nothing here uses malloc. */
#pragma once

#include "storage/record/heat.h"
#include "storage/record/latency.h"
#include "storage/record/tally.h"
#include "storage/record/trace.h"
#include "store/write/spool.h"

enum {
    JOURNAL_OPS = TRACE_CHUNK_OPS,
    LANE_IO_HEAP = 63, /* a lane that never has chunks */
    HEAT_FILE = 0, /* under this file, each API has its heat map; and as nested, its latencies */
};

/* The values are part of the file format. */
enum trace_state {
    TRACE_ON = 0,
    TRACE_NOT_WANTED = 1,
    TRACE_OVER_BUDGET = 2,
    TRACE_UNWRITABLE = 3,
    TRACE_SHORT_OF_SPACE = 4,
    TRACE_STATES,
};

/* A row of CHUNK_IO_TALLIES. Its tail is a packed tally or heat map. The row with API_JOURNAL says
 * how far a journal was traced, in varints: its operations, those traced, and its trace_state. */
enum tally_row_field {
    TALLY_ROW_FILE,
    TALLY_ROW_API,
    TALLY_ROW_WIDTH,
};

enum {
    API_MOVER =
        253, /* the file is one of rank 0's; its tail is an API and a bit for each direction */
    API_SHARE = 254, /* the sum of the tallies that a rank gave to CHUNK_IO_SHARED */
    API_JOURNAL = 255,
};

struct heap_row {
    _Atomic uint64_t covers; /* 0 in a row that is free, or not yet complete */
    uint32_t file;
    uint16_t size; /* with this header; 0 after the last row of a heap */
    uint8_t api;
    uint8_t is_in_use; /* a mark of the writer's */
    uint8_t packed[];
};

static inline uint64_t row_key(uint32_t file, uint8_t api)
{
    return (uint64_t)file << 8 | api;
}

/* At the start of a lane of kind LANE_IO_HEAP. */
struct heap_head {
    uint64_t journal_lane;
};

/* At the start of a lane of kind CHUNK_IO_TRACE. */
struct journal {
    _Atomic uint64_t count; /* of all its operations; one store of this commits the latest */
    uint64_t drained;       /* a multiple of `ring_size` */
    uint64_t final_count;   /* 1 + the count when it was first flushed */
    uint64_t origin;        /* of its heat maps */
    uint64_t
        budget; /* the size of the recording at which its trace stops; or 0, to go by the disk */
    _Atomic uint64_t next_look; /* at that */
    uint64_t trace_state;
    uint64_t ring_size;                /* a power of two, which may grow until the first drain */
    uint64_t names_lane, retired_lane; /* private lanes of its writer's, or 0 */
    /* The key of a row that is on its way to the latter, or 0. It has arrived once the lane's state
     * is no longer this. */
    uint64_t leaving, state_before_leaving;
    struct op ops[JOURNAL_OPS];
};

enum {
    JOURNAL_LANE_SIZE = sizeof(struct lane) + sizeof(struct journal),
    PACKED_BOUND = (int)TALLY_PACKED_BOUND > (int)HEAT_PACKED_BOUND ? TALLY_PACKED_BOUND
                                                                    : HEAT_PACKED_BOUND,
};

static inline struct journal *journal_in(struct lane *lane)
{
    return (struct journal *)lane->rows;
}

/* The program may have written over it. */
static inline size_t ring_size_of(const struct journal *journal)
{
    return journal->ring_size - 1 < JOURNAL_OPS ? journal->ring_size : JOURNAL_OPS;
}

static inline struct heap_row *heap_in(struct lane *lane)
{
    return (struct heap_row *)((struct heap_head *)lane->rows + 1);
}

/* The ring's operations on one file under one API, as a chain of runs. */
struct group {
    uint32_t file;
    uint16_t first_run, last_run;
    uint8_t api; /* as tallied */
    bool is_done;
};

enum {
    GATHERED_OPS = 64,
};

/* Memory for one drain. Only what a drain needs is touched. */
struct drain {
    const struct journal *journal;
    size_t count; /* of the operations in the ring */
    size_t group_count, slot_mask;
    union {
        struct tally tally;
        struct heat heat;
        struct latencies latencies;
    };
    struct op gathered[GATHERED_OPS];
    uint8_t packed[PACKED_BOUND];
    uint16_t slots[4 * JOURNAL_OPS]; /* 1 + a position in `groups` */
    struct group groups[JOURNAL_OPS + TALLIED_APIS];
    struct run {
        uint16_t start, count, next;
    } runs[JOURNAL_OPS];
    struct trace_workspace trace;
};

/* Appends the ring's first `count` operations to the trace, unless the journal says not to. Fails
 * if the recording cannot be written. `scratch` is as for spool_append. */
bool journal_trace(const struct spool *spool, struct lane *lane, size_t count, struct drain *drain,
                   uint8_t *scratch, struct error *error);

/* Sorts them into `groups`, with two more for each of their APIs. */
void drain_begin(struct drain *drain, const struct journal *journal, size_t count);
struct group *drain_find(struct drain *drain, uint32_t file, uint8_t api);
/* Leaves in `packed` what `row` holds, if there is one, with the group folded in. Gives its size.
 */
size_t drain_fold(struct drain *drain, const struct group *group, const struct heap_row *row,
                  bool goes_on);

spool_flusher journal_flush;
