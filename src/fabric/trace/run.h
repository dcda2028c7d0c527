/* One invocation of a design: what is known as it starts, and as it ends. The values here are part
 * of the file format. */
#pragma once

#include "fabric/trace/counts.h"
#include "fabric/trace/filter.h"

struct run_start {
    uint64_t design; /* the checksum of its encoding */
    uint64_t frame;  /* 1 + the XRT frame of the same process that it belongs to, or 0 */
    uint64_t run;    /* within that frame */
    uint64_t config_cycles, config_words;
    uint64_t first_working_cycle; /* 0 if the cycles are counted from the end of configuration */
    struct stamp stamp;
    struct filter filter; /* its statistics are those of all the events */
    const char *producer;
    const char *source; /* the file that it was imported from, or "" */
};

#define RUN_START(producer_name)                                                                   \
    ((struct run_start){.filter = NO_FILTER, .producer = (producer_name), .source = ""})

enum run_ending {
    RUN_UNFINISHED,
    RUN_DEADLOCKED,
    RUN_OVER_LIMIT,
    RUN_LEFT_TOKENS,
    RUN_FAULTED,
    RUN_STOPPED,
    RUN_COMPLETED,
    RUN_ENDINGS,
};

extern const char *const run_ending_names[RUN_ENDINGS];

/* What a producer did not record, so that the statistics cannot give it. */
enum lack {
    LACKS_STALLS = 1 << 0,
    LACKS_TOKENS = 1 << 1, /* but for those that cross switches */
    LACKS_CONFIG_WRITES = 1 << 2,
    LACKS_HANDSHAKES = 1 << 3,
    LACKS_SOME_EVENTS = 1 << 4, /* it was filtered before it was counted */
};

/* In a deadlock, the source of a full channel waits for its target, and the target of an empty one
 * for its source. */
struct wait {
    uint32_t channel;
    bool is_full;
};

/* Of the handshake's rules. */
enum violation_kind {
    VALID_DROPPED,
    DATA_CHANGED,
    UNKNOWN_HANDSHAKE,
    UNKNOWN_DATA,
    VIOLATION_KINDS,
};

enum {
    MOST_VIOLATIONS_LISTED = 10000, /* in one invocation; all are counted */
};

extern const char *const violation_names[VIOLATION_KINDS];

struct violation {
    uint64_t cycle;
    uint32_t channel, kind;
};

/* A producer may leave the texts NULL. */
struct run_outcome {
    uint64_t ending, lacks;
    uint64_t output_checksum;             /* 0 if there is none */
    uint64_t first_tick, ticks_per_cycle; /* in the producer's own time; the latter 0 if unknown */
    uint64_t violation_counts[VIOLATION_KINDS];
    uint64_t ring_length, violations_listed;
    const char *message;
    const char *facts; /* the producer's own figures, as lines of "key: value" */
    const char *gaps;  /* lines that say what it left out or had to guess */
    struct wait *ring;
    struct violation *violations;
};

#define NO_OUTCOME ((struct run_outcome){.message = "", .facts = "", .gaps = ""})

void run_start_encode(const struct run_start *start, struct bytes *out);
void run_outcome_encode(const struct run_outcome *outcome, struct bytes *out);
/* Texts and lists are put in `allocations`. */
bool run_start_decode(struct cursor *in, struct run_start *start, struct allocations *allocations);
bool run_outcome_decode(struct cursor *in, const struct design *design, struct run_outcome *outcome,
                        struct allocations *allocations);

/* With those of its configuration. */
static inline uint64_t total_cycles(const struct run_start *start, uint64_t cycles)
{
    return cycles + (start->first_working_cycle ? 0 : start->config_cycles);
}

static inline uint64_t tick_of(const struct run_outcome *outcome, uint64_t cycle)
{
    return outcome->first_tick + cycle * outcome->ticks_per_cycle;
}

#define DEADLOCK_PREFIX "deadlock: "
#define RACE_WORDS "a race in memory: " /* after the name of the node that was overtaken */
#define HANG_PREFIX "nothing has moved since cycle "

/* The producers that know nothing of a design but its handshakes. */
#define WAVEFORM_PRODUCER "waveform"
#define LIBRARY_PRODUCER "weft-trace"
#define PORT_DUMP_PRODUCER "loom_port_dump"

/* Whether sampled handshakes came to a halt with work open, though not in a ring. */
static inline bool is_hang(const struct run_outcome *outcome)
{
    return strncmp(outcome->message, HANG_PREFIX, strlen(HANG_PREFIX)) == 0;
}

/* The ring as the kernel's nodes see it: who waits for whom. */
void describe_ring(const struct design *design, const struct wait ring[], size_t length,
                   struct bytes *text);
