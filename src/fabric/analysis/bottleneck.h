/* The bottleneck is the part of a design that sets its pace: mending it must save about the cycles
 * that the verdict says. A part that is often stalled is seldom the one, since stalls spread from
 * their cause to all its neighbours. There are two ways to find it, by what the trace knows.
 *
 * The nodes of a simulated kernel state what they wait for. So bottleneck.c starts at the busiest
 * and follows the waits, until it comes to a node that waits for no other or closes a ring.
 *
 * Of a design that was sampled from a waveform only the handshakes are known. fabric/flow divides
 * it into stages, and gives each cycle of each stage to moving a token, to waiting for a neighbour,
 * or to the stage's own time. The stage that needs most time when it never waits sets the pace, and
 * mending it helps until the next one does. If none is busy enough, the stages wait for each other
 * in a ring, or for a slow clock.
 *
 * Where the trace has too little to tell, the verdict says so. */
#pragma once

#include "fabric/flow/cause.h"
#include "fabric/read/invocations.h"

extern const char *const cause_names[CAUSES];

struct bottleneck bottleneck_find(const struct mapped *mapped);
void bottleneck_free(struct bottleneck *bottleneck);
