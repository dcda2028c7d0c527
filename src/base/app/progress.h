/* A line of progress on standard error, shown only on a terminal and once work has proved long. */
#pragma once

#include <stdint.h>

/* A library leaves the terminal alone, so it is off until this is called. */
void progress_enable(void);
void progress_show(const char *activity, uint64_t done, uint64_t total);
void progress_clear(void);
