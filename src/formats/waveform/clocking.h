/* Chooses the clocks and the resets. */
#pragma once

#include "formats/waveform/activity.h"
#include "formats/waveform/waveform.h"

struct clock {
    struct tap tap;   /* NO_SIGNAL for a capture that has none */
    const char *name; /* as a user would give it */
    uint64_t signal_activity;
    uint32_t changes;
};

struct clocking {
    struct clock *clocks; /* several only if none was chosen; then the quickest is the first */
    struct tap *resets;   /* each is high while in reset */
    size_t clock_count, reset_count;
    const char *reset_name;
    uint64_t step;                   /* with no clock: the ticks of a cycle */
    bool ends_with_mark;             /* and its last time is only where the last step ends */
    const struct clock_link **links; /* the clocks of each scope */
};

bool is_named_like_clock(const char *name);

/* Among the signals of the modules that have ports, and of those around them. An error lists the
 * candidates. */
bool clocking_choose(struct clocking *clocking, struct hierarchy *hierarchy,
                     const struct dump_activity *activity, const struct ports *ports,
                     const struct waveform_options *options, struct error *error);

void clocking_free(struct clocking *clocking);

/* Which of several clocks the port runs on, and how sure that is: 0 if nothing tells. `is_end` if
 * the wire goes no further into the port's module. */
size_t clock_of_port(const struct clocking *clocking, const struct dump_activity *activity,
                     const struct port *port, bool is_end, size_t *sureness);

/* With one clock: whether the port's module runs it on another clock. */
bool has_other_clock(const struct clocking *clocking, const struct dump_activity *activity,
                     const struct port *port);
