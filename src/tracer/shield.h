/* The kernel drops a signal that a process ignores, such as SIGCHLD. A traced one gets it all the
 * same, which cuts a blocking write short and makes epoll_wait fail. So those signals are blocked
 * for as long as such a call lasts. */
#pragma once

#include "tracer/process.h"

/* At the entry of any call, after call_enter. */
void shield_raise(struct traced_thread *thread, uint64_t number, const uint64_t arguments[6]);
/* At its exit, or before the thread is let go. */
void shield_lower(struct traced_thread *thread);
/* Another thread is about to send it this signal, which may have got a handler meanwhile. */
void shield_admit(const struct traced_thread *thread, uint64_t signal);
