/* See arch/arch.h. */
#pragma once

#include <stdint.h>

#define COUNTER_CLOCKSOURCE "tsc"

static inline long kernel_call(long number, const uintptr_t arguments[6])
{
    /* All are read first: a sanitizer calls its checks at each read, and those use the registers.
     */
    uintptr_t a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3],
              e = arguments[4], f = arguments[5];
    register uintptr_t fourth __asm__("r10") = d;
    register uintptr_t fifth __asm__("r8") = e;
    register uintptr_t sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t read_counter(void)
{
    return __builtin_ia32_rdtsc();
}

static inline uint64_t counts_per_microsecond(void)
{
    return 3000;
}

#define FRAMELESS_WRAPPER(name, choose)                                                            \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl " #name "\n"                                                                   \
            ".type " #name ", @function\n" #name ":\n"                                             \
            "    sub $8, %rsp\n"                                                                   \
            "    call " #choose "\n"                                                               \
            "    add $8, %rsp\n"                                                                   \
            "    jmp *%rax\n"                                                                      \
            ".popsection\n");
