/* Hardware contexts. Each executes its submissions in order, on a thread of its own, so one that
 * hangs holds up no other. Callers hold the device's lock; an int is 0 or an errno value. */
#pragma once

#include "device/amdxdna.h"
#include "device/settings.h"

int context_create(struct create_context_request *request, const struct settings *settings);
int context_configure(const struct configure_context_request *request);
int context_submit(struct submit_request *request);
/* These two unlock while they wait. Destroying a context aborts its work. */
int context_wait(const struct wait_request *request);
int context_destroy(uint32_t handle);

/* In a forked child, which has none of the threads: aborts what they were doing. */
void contexts_part_from_parent(void);
