#include "arch/arch.h"

#include <cpuid.h>

enum {
    CACHE_LINE_SIZE = 64,
    SAVES_WIDE_VECTORS = 6, /* the kernel saves both halves of those registers */
};

__asm__(".pushsection .text\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, @function\n"
        "call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %rdx, %rsp\n"
        "    call *%rsi\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".popsection\n");

uintptr_t call_for_object(uintptr_t place, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                          uintptr_t e, uintptr_t f, uintptr_t function)
{
    return ((uintptr_t(*)(uintptr_t, ...))function)(place, a, b, c, d, e, f);
}

/* This takes a tenth of the time of the plain flush that XRT's sync makes. */
bool evict_from_cache(const uint8_t *start, uint64_t size)
{
    static unsigned features;
    unsigned unused;
    if (!features)
        __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
    if (!(features & bit_CLFLUSHOPT))
        return false;
    for (uintptr_t line = (uintptr_t)start / CACHE_LINE_SIZE * CACHE_LINE_SIZE;
         line < (uintptr_t)start + size; line += CACHE_LINE_SIZE)
        __asm__ volatile("clflushopt (%0)" : : "r"(line) : "memory");
    __asm__ volatile("mfence" : : : "memory");
    return true;
}

static uint32_t saved_registers(void)
{
    uint32_t kinds;
    __asm__ volatile("xgetbv" : "=a"(kinds) : "c"(0) : "edx");
    return kinds;
}

/* The compiler's own test would ask the processor as every process starts, and in a virtual machine
 * each question is a trap. */
bool has_wide_vectors(void)
{
    static _Atomic enum {
        UNKNOWN,
        ABSENT,
        PRESENT
    } answer;
    unsigned unused, basic = 0, extended = 0;
    if (answer == UNKNOWN) {
        __get_cpuid(1, &unused, &unused, &basic, &unused);
        __get_cpuid_count(7, 0, &unused, &extended, &unused, &unused);
        answer = basic & bit_OSXSAVE &&
                         (saved_registers() & SAVES_WIDE_VECTORS) == SAVES_WIDE_VECTORS &&
                         extended & bit_AVX2
                     ? PRESENT
                     : ABSENT;
    }
    return answer == PRESENT;
}
