/* Locks on files, and the waits for them. */
#pragma once

#include "probe/core/libc_call.h"

#include <fcntl.h>

static inline bool is_about_locks(int command)
{
    return command == F_GETLK || command == F_SETLK || command == F_SETLKW ||
           command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
}

long observe_record_lock(const struct libc_call *call, word fd, int command, word lock);
long observe_flock(const struct libc_call *call, word fd, word operation);
