/* Turns a thread's system calls into operations. */
#pragma once

#include "tracer/process.h"

/* `address` is that of the code which makes it. */
void call_enter(struct traced_thread *thread, uint64_t number, const uint64_t arguments[6],
                uint64_t address);
/* `result` is -errno for a failure. */
void call_leave(struct traced_thread *thread, int64_t result);
/* For one that will not return. */
void call_abandon(struct traced_thread *thread);
