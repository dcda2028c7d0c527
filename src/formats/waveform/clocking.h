/* Chooses the clock and the reset. */
#pragma once

#include "formats/waveform/habits.h"
#include "formats/waveform/waveform.h"

struct clocking {
    struct tap clock;
    struct tap reset;                    /* high while in reset */
    const char *clock_name, *reset_name; /* as a user would give them */
    const struct clock_link **clocks;    /* of each scope */
};

/* Among the signals of the modules that have ports, and of those around them. An error lists the
 * candidates. */
bool clocking_choose(struct clocking *clocking, struct hierarchy *hierarchy,
                     const struct habits *habits, const struct ports *ports,
                     const struct waveform_options *options, struct error *error);

/* Whether the port's module runs it on another clock. */
bool has_other_clock(const struct clocking *clocking, const struct habits *habits,
                     const struct port *port);
