/* Tells why a machine, or a part of it, has stopped. */
#pragma once

#include "sim/run/machine.h"

/* For a machine in which nothing moves: it has completed, left tokens over, or deadlocked. Unless
 * it has completed, sets its culprit and says why in `error`. A ring lasts as long as the machine.
 */
void diagnose_deadlock(struct machine *machine, struct run_outcome *outcome, struct error *error);

/* The same for one that still moves. False unless a node that has work to do is deadlocked. */
bool find_partial_deadlock(struct machine *machine, struct run_outcome *outcome,
                           struct error *error);
