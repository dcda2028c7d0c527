/* Writes a cycle trace from any simulator, for `weft info`, `report` and `diff`. Link with
 * `pkg-config --libs weft-trace`. Every type here is one that SystemVerilog's DPI has too.
 *
 * Declare the nodes and channels; then in each cycle say what has changed, and end it. No call
 * harms the program: after the first failure the others do nothing, and weft_trace_error tells it.
 * A trace is for one thread at a time. */
#ifndef WEFT_TRACE_H
#define WEFT_TRACE_H

#ifdef __cplusplus
extern "C" {
#endif

enum {
    WEFT_OUTSIDE = -1, /* for an end of a channel that is at no node */
};

enum weft_state {
    WEFT_IDLE,
    WEFT_FIRE,
    WEFT_STALL_IN,
    WEFT_STALL_OUT,
};

struct weft_trace;

/* Replaces an earlier recording; any other file that is not empty is an error. NULL for lack of
 * memory, which the other calls accept. */
struct weft_trace *weft_trace_open(const char *path, const char *design);
/* Ends the trace and frees it. Returns 0; or -1, after a line on stderr. */
int weft_trace_close(struct weft_trace *trace);
/* NULL while all is well. */
const char *weft_trace_error(const struct weft_trace *trace);

/* Before the first cycle ends. Each gives a number from 0 up, or a negative one. */
int weft_trace_node(struct weft_trace *trace, const char *name);
int weft_trace_channel(struct weft_trace *trace, const char *name, int from, int to);

/* These hold from this cycle until they are set again. At first all is 0. */
void weft_trace_handshake(struct weft_trace *trace, int channel, int valid, int ready);
void weft_trace_data(struct weft_trace *trace, int channel, unsigned long long value);
/* A node's state follows from its channels, unless this is called for it before the first cycle
 * ends. One with no channels needs that. */
void weft_trace_state(struct weft_trace *trace, int node, int state);

void weft_trace_cycle(struct weft_trace *trace);
/* Ends the invocation; the next cycle begins another. `failure` says what went wrong, or is empty.
 */
void weft_trace_end(struct weft_trace *trace, const char *failure);

#ifdef __cplusplus
}
#endif
#endif
