/* What the device says. Each line is one write, so the lines of threads and processes stay whole.
 */
#pragma once

#include "device/packet.h"
#include "sim/kernel/evaluate.h"

/* To standard error. */
void log_complaint(const struct error *error);

/* Appends a line that is the same whenever the same data went in and came out. */
void log_run(const char *path, const struct kernel *kernel, const struct invocation *invocation,
             enum packet_state state);
