/* Streams the rows of a LOOM trace of either form. */
#pragma once

#include "fabric/trace/event.h"

#include <stdio.h>

#define BINARY_MAGIC "LTRC"
#define TRACE_KIND "loom_cycle_trace"
/* A key of ours, in a trace that lacks some of its events. */
#define FILTER_KEY "weft_filter"

struct trace_facts {
    bool is_binary, is_filtered;
    char producer[64];
    struct stamp stamp;
};

/* Elements are given by their ids, and the texts last only for the call. False stops the reading.
 */
struct trace_visitor {
    bool (*take_module)(const struct element *module, void *context); /* optional */
    bool (*take_event)(const struct cycle_event *event, void *context);
    void *context;
};

enum reading {
    READ_WHOLE,
    READ_IN_PART, /* up to some damage */
    READ_REFUSED, /* it is no trace, or of an unknown version */
    READ_STOPPED,
};

/* From the start of the stream. `error` is set for the middle two. */
enum reading loom_each_row(FILE *stream, struct trace_facts *facts,
                           const struct trace_visitor *visitor, struct error *error);
