/* What happens in a cycle. The values here are part of the file format. */
#pragma once

#include "fabric/trace/design.h"

enum {
    CHUNK_FABRIC_DESIGN = 48,
    CHUNK_FABRIC_START = 49,
    CHUNK_FABRIC_BLOCK = 50,
    CHUNK_FABRIC_OUTCOME = 51,
    CHUNK_FABRIC_TOKENS = 52,
    CHUNK_FABRIC_BEATS = 53,
};

enum cycle_kind {
    NODE_FIRE,      /* `arg0` tokens taken, `arg1` made */
    NODE_STALL_IN,  /* `lane` is the lowest port that lacks a token, or MEMORY_LANE */
    NODE_STALL_OUT, /* `lane` is the lowest port whose token is not taken */
    ROUTE_USE,      /* from port `arg0` to port `lane`; `arg1` is the first kernel edge on it */
    CONFIG_WRITE,   /* `arg0` is the word's place */
    INVOCATION_START,
    INVOCATION_DONE,
    DEVICE_ERROR, /* `arg0` is a run_ending */
    CYCLE_KINDS,
};

enum {
    MEMORY_LANE = 63,
    /* These are stored whatever the filter. */
    BRACKET_KINDS = 1 << INVOCATION_START | 1 << INVOCATION_DONE | 1 << DEVICE_ERROR,
};

/* As in LOOM's traces; NULL follows. */
extern const char *const cycle_kind_names[CYCLE_KINDS + 1];

/* What LOOM's events carry besides. weft only keeps it. */
struct stamp {
    uint64_t invocation, epoch, core;
};

struct cycle_event {
    uint64_t cycle;
    uint32_t element; /* NO_INDEX for the whole fabric */
    uint32_t arg0, arg1;
    uint8_t kind, lane;
    bool is_early; /* in LOOM's phase of evaluation, not of commitment */
    uint16_t flags;
    struct stamp stamp;
};

static inline bool is_closing(enum cycle_kind kind)
{
    return kind == INVOCATION_DONE || kind == DEVICE_ERROR;
}

static inline bool is_bracket(enum cycle_kind kind)
{
    return BRACKET_KINDS >> kind & 1;
}

/* The cycles of a list are stored as differences, from `*previous_cycle`. */
void event_encode(const struct cycle_event *event, uint64_t *previous_cycle, struct bytes *out);
/* False at the end, or with the cursor failed. */
bool event_decode(struct cursor *in, const struct design *design, uint64_t *previous_cycle,
                  struct cycle_event *event);
