#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Whether the process has memory there. */
static inline bool is_mapped(const void *start, uint64_t size)
{
    uintptr_t slack = (uintptr_t)start % (uintptr_t)getpagesize();
    return syscall(SYS_msync, (uintptr_t)start - slack, size + slack, MS_ASYNC) == 0;
}
