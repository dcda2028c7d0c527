/* Asynchronous transfers, from their submission until the program learns that they are complete. */
#pragma once

#include "probe/core/libc_call.h"

/* libaio's calls, which it makes through `syscall`. */
long observe_kernel_submit(const struct libc_call *call, word count, word blocks);
long observe_kernel_events(const struct libc_call *call, word events);

/* As the process ends. */
void async_log_unfinished(void);
