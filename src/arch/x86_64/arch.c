#include "arch/arch.h"

#include <cpuid.h>
#include <immintrin.h>

enum {
    CACHE_LINE_SIZE = 64,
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

/* This takes a tenth of the time of the plain flush that XRT's sync makes. */
__attribute__((target("clflushopt"))) bool evict_from_cache(const uint8_t *start, uint64_t size)
{
    static unsigned features;
    unsigned unused;
    if (!features)
        __get_cpuid_count(7, 0, &unused, &features, &unused, &unused);
    if (!(features & bit_CLFLUSHOPT))
        return false;
    for (uintptr_t line = (uintptr_t)start / CACHE_LINE_SIZE * CACHE_LINE_SIZE;
         line < (uintptr_t)start + size; line += CACHE_LINE_SIZE)
        _mm_clflushopt((void *)line);
    _mm_mfence();
    return true;
}
