/* See arch/arch.h. */
#pragma once

#include "arch/abi.h"

#define COUNTER_CLOCKSOURCE "arch_sys_counter"

static inline long kernel_call(long number, const uintptr_t arguments[6])
{
    /* All are read first: a sanitizer calls its checks at each read, and those use the registers.
     */
    uintptr_t a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3],
              e = arguments[4], f = arguments[5];
    register uintptr_t x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                          x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return (long)x0;
}

static inline uint64_t read_counter(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

static inline uint64_t counts_per_microsecond(void)
{
    uint64_t frequency;
    __asm__("mrs %0, cntfrq_el0" : "=r"(frequency));
    return frequency / 1000000;
}

#define FRAMELESS_WRAPPER(name, choose)                                                            \
    __asm__(".pushsection .text\n"                                                                 \
            ".balign 4\n"                                                                          \
            ".globl " #name "\n"                                                                   \
            ".type " #name ", %function\n" #name ":\n" BTI_C "    stp x29, x30, [sp, -16]!\n"      \
            "    bl " #choose "\n"                                                                 \
            "    ldp x29, x30, [sp], 16\n"                                                         \
            "    mov x16, x0\n"                                                                    \
            "    br x16\n"                                                                         \
            ".popsection\n");
