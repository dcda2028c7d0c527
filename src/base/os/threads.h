#pragma once

#include "arch/abi.h"

#include <pthread.h>

extern char __libc_single_threaded __attribute__((weak)); /* since glibc 2.32 */

/* Whether this process has never had a second thread. In doubt, it has. */
static inline bool is_single_threaded(void)
{
    if (__builtin_expect(&__libc_single_threaded != NULL, true))
        return __libc_single_threaded;
    return THREADS_FLAG_INDEX >= 0 && !((const int *)pthread_self())[THREADS_FLAG_INDEX];
}
