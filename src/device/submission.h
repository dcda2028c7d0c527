/* What one submission asks for: a run, or a chain of them. It is read whole when it is submitted,
 * so the program may change arguments and free buffers afterwards. */
#pragma once

#include "device/run.h"

struct link {
    struct buffer *packet; /* NULL if the chain named none */
    struct run run;
};

struct submission {
    struct submission *next;
    struct buffer *packet;
    atomic_bool aborted;
    enum packet_state state;
    unsigned completed, link_count;
    struct link links[];
};

/* Needs the device's lock. NULL when out of memory; a bad packet fails when it is executed. */
struct submission *submission_read(struct buffer *packet, const struct unit_images *images);
/* Runs without the lock, up to the first run that fails. */
void submission_execute(struct submission *submission, const struct settings *settings);
/* Tells the program the outcome (aborted, unless executed) and frees it. Needs the lock. */
void submission_finish(struct submission *submission);
