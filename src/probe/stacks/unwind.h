/* Walks this thread's native stack, with no frame pointers and no locks.
 *
 * The rule for each return address is worked out once and kept, so a warm step is a look-up and two
 * loads. Tables may be wrong, so the kernel is asked about each page of the stack before it is
 * first read. */
#pragma once

#include "arch/abi.h"
#include "probe/stacks/stack_frame.h"

/* Those of the caller of the function that this stands in, which must not be inlined. */
#define CALLERS_REGISTERS()                                                                        \
    ((struct registers){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(),  \
                        *(const uintptr_t *)__builtin_frame_address(0), 0})

/* Leaves out the probe's own frames. Gives whether it passed a signal handler's. */
bool unwind(struct registers registers, struct frame_list *frames);
