/* The conventions of a processor's kernel, libc and compilers, where they differ. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Those by which a stack is walked. `link` is a return address that has not been stored yet. */
struct registers {
    uintptr_t pc, sp, fp, link;
};

/* Each of these headers has:
 *
 * AUDIT_ARCHITECTURE, by which seccomp and ptrace name the processor, and whose low half is ELF's
 * number for it; FIRST_LIBC_VERSION of glibc's
 * symbols; Debian's MULTIARCH folder; the LOADER_NAME; and DWARF's FP_REGISTER and SP_REGISTER.
 *
 * code_address(stored) takes the signature off a return address.
 *
 * find_signal_context(at, can_read, places) tells whether `at` returns from a signal handler in a
 * way that no unwind table describes, and if so where the interrupted code's registers are stored.
 *
 * THREADS_FLAG_INDEX is where glibc before 2.32 notes that there are threads, in ints from
 * pthread_self(); negative if that is not known.
 *
 * large_argument(words, position) finds a structure of over 16 bytes that was passed by value, in a
 * call that has at most six arguments. LARGE_ARGUMENT_WORDS is how far it moves the later ones.
 *
 * A C++ function that returns an object is given a place for it. weft treats that as the first
 * argument. OBJECT_ENTRY(entry, function) defines an entry that C++ may call, for a function that
 * takes it so, and call_for_object (arch/arch.h) goes the other way. */
#if defined(__x86_64__)
#include "arch/x86_64/abi.h"
#elif defined(__aarch64__)
#include "arch/aarch64/abi.h"
#else
#include "arch/portable/abi.h"
#endif
