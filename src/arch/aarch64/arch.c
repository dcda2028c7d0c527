#include "arch/arch.h"

__asm__(".pushsection .text\n"
        ".balign 4\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
        "call_on_stack:\n"
        "    .cfi_startproc\n" BTI_C "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    mov sp, x2\n"
        "    blr x1\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    ret\n"
        "    .cfi_endproc\n"

        ".globl call_for_object\n"
        ".hidden call_for_object\n"
        ".type call_for_object, %function\n"
        "call_for_object:\n" BTI_C "    mov x16, x7; mov x8, x0; mov x0, x1; mov x1, x2\n"
        "    mov x2, x3; mov x3, x4; mov x4, x5; mov x5, x6\n"
        "    br x16\n"
        ".popsection\n");

bool evict_from_cache(const uint8_t *start, uint64_t size)
{
    (void)start, (void)size;
    return false;
}

bool has_wide_vectors(void)
{
    return false;
}
