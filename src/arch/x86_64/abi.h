/* See arch/abi.h. */
#pragma once

#include <linux/audit.h>

#define AUDIT_ARCHITECTURE AUDIT_ARCH_X86_64
#define FIRST_LIBC_VERSION "GLIBC_2.2.5"
#define MULTIARCH "x86_64-linux-gnu"
#define LOADER_NAME "ld-linux-x86-64.so.2"

enum {
    FP_REGISTER = 6,
    SP_REGISTER = 7,
    THREADS_FLAG_INDEX = 6,
    LARGE_ARGUMENT_WORDS = 0,
};

/* It lies on the stack. */
static inline const void *large_argument(const uintptr_t words[], int position)
{
    return (void)position, &words[6];
}

static inline uintptr_t code_address(uintptr_t stored)
{
    return stored;
}

static inline bool find_signal_context(struct registers at, bool (*can_read)(uintptr_t),
                                       struct registers *places)
{
    return (void)at, (void)can_read, (void)places, false;
}

#define OBJECT_ENTRY(entry, function)                                                              \
    static __typeof__(function)(entry) __attribute__((alias(#function)));
