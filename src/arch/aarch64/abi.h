/* See arch/abi.h. */
#pragma once

#include <linux/audit.h>
#include <signal.h>
#include <ucontext.h>

#define AUDIT_ARCHITECTURE AUDIT_ARCH_AARCH64
#define FIRST_LIBC_VERSION "GLIBC_2.17"
#define MULTIARCH "aarch64-linux-gnu"
#define LOADER_NAME "ld-linux-aarch64.so.1"

enum {
    FP_REGISTER = 29,
    SP_REGISTER = 31,
    THREADS_FLAG_INDEX = 0,
    LARGE_ARGUMENT_WORDS = 1,
};

static inline const void *large_argument(const uintptr_t words[], int position)
{
    return (const void *)words[position];
}

/* Hints are what older processors and assemblers make of these instructions. */
#define XPACLRI "hint #7\n"
#define BTI_C "hint #34\n"

static inline uintptr_t code_address(uintptr_t stored)
{
    register uintptr_t link __asm__("x30") = stored;
    __asm__(XPACLRI : "+r"(link));
    return link;
}

static inline bool find_signal_context(struct registers at, bool (*can_read)(uintptr_t),
                                       struct registers *places)
{
    const uint32_t *code = (const uint32_t *)at.pc, load_sigreturn = 0xd2801168, svc = 0xd4000001;
    if (at.pc % sizeof *code || !can_read(at.pc) || code[0] != load_sigreturn || code[1] != svc)
        return false;
    const mcontext_t *saved = &((const ucontext_t *)(at.sp + sizeof(siginfo_t)))->uc_mcontext;
    *places = (struct registers){(uintptr_t)&saved->pc, (uintptr_t)&saved->sp,
                                 (uintptr_t)&saved->regs[29], (uintptr_t)&saved->regs[30]};
    return true;
}

/* The place comes in x8. */
#define OBJECT_ENTRY(entry, function)                                                              \
    __attribute__((visibility("hidden"))) __typeof__(function) entry;                              \
    __asm__(".pushsection .text\n"                                                                 \
            ".balign 4\n"                                                                          \
            ".globl " #entry "\n"                                                                  \
            ".type " #entry ", %function\n" #entry ":\n" BTI_C                                     \
            "    mov x7, x6; mov x6, x5; mov x5, x4; mov x4, x3\n"                                 \
            "    mov x3, x2; mov x2, x1; mov x1, x0; mov x0, x8\n"                                 \
            "    b " #function "\n"                                                                \
            ".popsection\n");
