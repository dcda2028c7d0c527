/* Ends the stream when a signal is about to end the process and no `weft record` is there to sweep.
 *
 * A scheduler that cancels a job sends SIGTERM, and once a rank has died of it, kills whatever else
 * is on the node and may clear the spools away. So only the rank itself can save its recording. For
 * such signals the probe puts a handler in the place of the default action. The handler finishes
 * the stream and then lets the signal take its course. A program that asks is told of the default
 * action, and one that sets a handler of its own gets just that. */
#pragma once

#include "store/format/ending.h"

/* What the handler needs of the core. */
struct stream_ender {
    bool (*is_own_process)(void), (*has_begun)(void);
    void (*end)(enum ending_kind kind, int status);
};

void signals_catch_fatal(struct stream_ender ender);

/* Does not return while another thread is ending the process in that way, so that this one makes no
 * calls that would go unrecorded, and does not end it otherwise. */
void signals_yield_to_death(void);
