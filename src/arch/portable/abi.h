/* See arch/abi.h. On these processors stacks are not walked, and XRT is not recorded. */
#pragma once

#define AUDIT_ARCHITECTURE 0
#define FIRST_LIBC_VERSION "GLIBC_2.17"
#define MULTIARCH "."
#define LOADER_NAME "ld.so"

enum {
    FP_REGISTER = -1,
    SP_REGISTER = -2,
    THREADS_FLAG_INDEX = -1,
    LARGE_ARGUMENT_WORDS = 1,
};

static inline const void *large_argument(const uintptr_t words[], int position)
{
    return (const void *)words[position];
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
