#include "base/app/visible.h"
#include "base/limits.h"
#include "fabric/trace/live_trace.h"
#include "fabric/trace/sampler.h"

#include <stdio.h>
#include <stdlib.h>
#include <weft/trace.h>

enum {
    FAILED = -2,
};

struct weft_trace {
    struct live_trace file;
    struct design design; /* whose parts are in the two lists below, until the first cycle */
    struct bytes elements, channels, samples, states;
    struct sampler sampler;
    bool is_declared, has_failed;
    struct error error;
};

static bool is_usable(const struct weft_trace *trace)
{
    return trace && !trace->has_failed;
}

static bool check(struct weft_trace *trace, bool has_worked)
{
    trace->has_failed |= !has_worked;
    return has_worked;
}

static bool has_part(struct weft_trace *trace, int number, uint32_t count, const char *kind)
{
    return check(trace, (number >= 0 && (uint32_t)number < count) ||
                            fail(&trace->error, "there is no %s %d", kind, number));
}

struct weft_trace *weft_trace_open(const char *path, const char *design)
{
    struct weft_trace *trace = calloc(1, sizeof *trace);
    if (!trace)
        return NULL;
    trace->design.kernel = allocate_text(&trace->design.allocations, "%s", design ? design : "");
    trace->design.settings = "";
    check(trace, live_trace_open(&trace->file, path ? path : "", &trace->error));
    return trace;
}

const char *weft_trace_error(const struct weft_trace *trace)
{
    return !trace ? "out of memory" : trace->has_failed ? trace->error.text : NULL;
}

/* Each part has one item in `list`, and one of `value_size` zeros in `values`. */
static bool make_room(struct weft_trace *trace, struct bytes *list, size_t size,
                      struct bytes *values, size_t value_size)
{
    if (trace->is_declared || list->size / size >= MOST_TRACE_PARTS)
        return check(
            trace,
            fail(&trace->error,
                 "nodes and channels must come before the first cycle, and be at most %d each",
                 MOST_TRACE_PARTS));
    bytes_extend(list, size);
    bytes_append(values, &(struct sample){0}, value_size);
    trace->design.elements = (struct element *)trace->elements.data;
    trace->design.channels = (struct channel *)trace->channels.data;
    return check(trace, !(list->failed || values->failed) || fail(&trace->error, "out of memory"));
}

int weft_trace_node(struct weft_trace *trace, const char *name)
{
    if (!is_usable(trace) ||
        !make_room(trace, &trace->elements, sizeof(struct element), &trace->states, 1))
        return FAILED;
    struct element *element = design_add_element(&trace->design, ELEMENT_UNIT);
    element->name = allocate_text(&trace->design.allocations, "%s", name ? name : "");
    return (int)element->id;
}

int weft_trace_channel(struct weft_trace *trace, const char *name, int from, int to)
{
    if (!is_usable(trace) ||
        (from != WEFT_OUTSIDE && !has_part(trace, from, trace->design.count.elements, "node")) ||
        (to != WEFT_OUTSIDE && !has_part(trace, to, trace->design.count.elements, "node")) ||
        !make_room(trace, &trace->channels, sizeof(struct channel), &trace->samples,
                   sizeof(struct sample)))
        return FAILED;
    struct channel *channel = design_add_channel(&trace->design);
    channel->name = allocate_text(&trace->design.allocations, "%s", name ? name : "");
    channel->from = (uint32_t)from;
    channel->to = (uint32_t)to;
    return (int)trace->design.count.channels - 1;
}

static struct sample *sample_of(struct weft_trace *trace, int channel)
{
    return is_usable(trace) && has_part(trace, channel, trace->design.count.channels, "channel")
               ? (struct sample *)trace->samples.data + channel
               : NULL;
}

void weft_trace_handshake(struct weft_trace *trace, int channel, int valid, int ready)
{
    struct sample *sample = sample_of(trace, channel);
    if (sample)
        sample->handshake = (valid ? VALID : 0) | (ready ? READY : 0);
}

void weft_trace_data(struct weft_trace *trace, int channel, unsigned long long value)
{
    struct sample *sample = sample_of(trace, channel);
    if (sample) {
        sample->value = value;
        sample->has_data = true;
    }
}

void weft_trace_state(struct weft_trace *trace, int node, int state)
{
    if (!is_usable(trace) || !has_part(trace, node, trace->design.count.elements, "node") ||
        !has_part(trace, state, WEFT_STALL_OUT + 1, "state"))
        return;
    struct element *element = &trace->design.elements[node];
    element->has_own_states |= !trace->is_declared;
    trace->states.data[node] = (uint8_t)state;
    check(trace, element->has_own_states ||
                     fail(&trace->error, "the state of node \"%s\" was not set in the first cycle",
                          element->name));
}

static bool finish_declaring(struct weft_trace *trace)
{
    trace->is_declared = true;
    design_number_ports(&trace->design);
    return check(trace, design_finish(&trace->design, &trace->error) &&
                            sampler_open(&trace->sampler, trace->file.sink, &trace->design,
                                         RUN_START(LIBRARY_PRODUCER), &trace->error));
}

void weft_trace_cycle(struct weft_trace *trace)
{
    if (is_usable(trace) && (trace->is_declared || finish_declaring(trace)))
        check(trace, sampler_add_cycle(&trace->sampler, 0, (struct sample *)trace->samples.data,
                                       trace->states.data, &trace->error));
}

void weft_trace_end(struct weft_trace *trace, const char *failure)
{
    if (is_usable(trace) && trace->is_declared)
        check(trace,
              sampler_end_run(&trace->sampler, failure && *failure ? RUN_FAULTED : RUN_COMPLETED,
                              failure ? failure : "", &trace->error));
}

int weft_trace_close(struct weft_trace *trace)
{
    weft_trace_end(trace, "");
    struct error later;
    /* What came before a misuse is still kept. */
    if (trace && trace->has_failed && trace->is_declared)
        sampler_end_run(&trace->sampler, RUN_STOPPED, trace->error.text, &later);
    if (trace)
        check(trace, live_trace_close(&trace->file, trace->has_failed ? &later : &trace->error));
    const char *error = weft_trace_error(trace);
    if (error) {
        fputs("weft: ", stderr);
        print_visible(stderr, error);
        fputc('\n', stderr);
    }
    if (!trace)
        return -1;
    sampler_free(&trace->sampler);
    design_free(&trace->design);
    struct bytes *lists[] = {&trace->elements, &trace->channels, &trace->samples, &trace->states};
    for (size_t i = 0; i < sizeof lists / sizeof(struct bytes *); i++)
        bytes_free(lists[i]);
    free(trace);
    return error ? -1 : 0;
}
