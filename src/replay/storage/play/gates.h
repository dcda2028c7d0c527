/* The plan's gates at run time. Those of one host are counters in shared memory. One that several
 * hosts use is counted by one of them, its home; players reach that through their host's relay. */
#pragma once

#include "replay/storage/plan/plan.h"
#include "replay/storage/play/hosts.h"

struct gates {
    const struct plan *plan;
    _Atomic uint32_t *counts;
    int pipe[2]; /* to the relay */
};

bool gates_begin(struct gates *gates, const struct plan *plan, struct error *error);
void gates_end(struct gates *gates);

void gate_signal(const struct gates *gates, uint32_t gate);
void gate_wait(const struct gates *gates, uint32_t gate);

/* Relays until some thread of each host has called the second. */
void gates_relay(const struct gates *gates, const struct hosts *hosts);
void gates_dismiss_relay(const struct gates *gates);

/* Zeroed, and shared with the children that are forked later. */
void *shared_alloc(size_t size);
void shared_free(void *memory, size_t size);
