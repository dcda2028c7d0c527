/* The working folder's path, without a system call for each relative path. No locks; errno is left
 * alone. */
#pragma once

#include "probe/core/libc_call.h"

#include <limits.h>

/* Gives the length; 0 if it has no path. */
size_t working_folder_read(char path[PATH_MAX]);

/* For a process that may soon be forbidden to ask. */
void working_folder_remember(void);

/* After a call that may have changed or renamed it. Gives `result`. */
long working_folder_changed(long result);
/* Before one in which libc may change it unseen, and call the program meanwhile. */
void working_folder_distrust(void);
