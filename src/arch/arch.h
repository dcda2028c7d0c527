/* What needs a processor's own instructions. Each has a second form in arch/portable, which other
 * processors use. WEFT_PORTABLE chooses that on any machine, so that it can be tested. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each of these headers has:
 *
 * kernel_call(number, arguments) makes a system call and returns the kernel's answer, which is
 * -errno on failure. It leaves errno alone. libc's `syscall` would lead back into the probe.
 *
 * read_counter() gives the processor's count of time, or 0 if it has none. It makes about
 * counts_per_microsecond(), and the kernel calls it COUNTER_CLOCKSOURCE.
 *
 * FRAMELESS_WRAPPER(name, choose) exports a function that jumps to the one that `choose` returns,
 * and leaves no frame on the stack. */
#if defined(__x86_64__) && !defined(WEFT_PORTABLE)
#include "arch/x86_64/inline.h"
#elif defined(__aarch64__) && !defined(WEFT_PORTABLE)
#include "arch/aarch64/inline.h"
#else
#include "arch/portable/inline.h"
#endif

/* Calls `work` on the `size` bytes of stack that end at `top`. */
void call_on_stack(void *context, void (*work)(void *context), char *top, size_t size);

/* Calls a C++ function that returns an object, which it makes at `place`. */
uintptr_t call_for_object(uintptr_t place, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                          uintptr_t e, uintptr_t f, uintptr_t function);

/* Writes these bytes out of the processor's caches. False if it has no quick way to. */
bool evict_from_cache(const uint8_t *start, uint64_t size);

/* Whether code that is compiled for AVX2 can run. */
bool has_wide_vectors(void);
