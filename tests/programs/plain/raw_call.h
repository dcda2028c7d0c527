/* A system call that passes libc, and so every wrapper, by. */
#pragma once

#undef WEFT_PORTABLE
#include "arch/arch.h"

#include <sys/syscall.h>

#define RAW_CALL(name, ...) kernel_call(SYS_##name, (const uintptr_t[6]){__VA_ARGS__})
