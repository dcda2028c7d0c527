/* `weft record --syscalls`: records programs that the probe cannot enter, at their system calls.
 *
 * A process of its own follows the command and all its descendants with ptrace, and stops each
 * thread as it enters and leaves the kernel. It writes a stream for each process, with the same
 * journal as the probe's. Where the probe is loaded too, the calls that come from libc are left to
 * it, and so stdio, MPI-IO and XRT are recorded as ever.
 *
 * A seccomp filter would spare the stops at other calls. But if the tracer were then killed, every
 * filtered call would fail. As it is, the program just goes on. */
#pragma once

#include "store/write/destination.h"
#include <sys/types.h>

struct tracer {
    pid_t pid;
    int socket;
};

/* While this process has one thread. */
bool tracer_start(struct tracer *tracer, const struct destination *destination,
                  struct error *error);
/* In the child that is about to become the command. If it cannot be traced, it says so and goes on.
 */
void tracer_attach(void *tracer);
/* Once that has ended: waits a moment for the last streams. Fails if not all was traced. */
bool tracer_finish(struct tracer *tracer, struct error *gap);
