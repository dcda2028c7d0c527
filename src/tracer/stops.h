/* The stops of traced threads, as ptrace reports them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Fails with errno. */
bool stops_seize(pid_t command);
/* Until no traced thread is left. */
void stops_follow(void);
