/* Stands in for C functions whose arguments and result are machine words, so that a wrapper is one
 * row: its name, and an expression that makes the call and records it. In that expression `call` is
 * the call, and `a` to `f` are its arguments. An `int` has anything in its upper bits. */
#pragma once

#include "base/macros.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef uintptr_t word;
typedef long libc_function(word first, ...);

/* The definition that a wrapper hides. */
struct real {
    const char *name;
    libc_function *_Atomic function;
    _Atomic uint16_t symbol; /* its number in recordings, once it has one */
};

struct libc_call {
    struct real *real;
    word arguments[7];
};

/* If there is none, gives a function that fails with ENOSYS. */
__attribute__((cold)) libc_function *real_find(struct real *real);

static inline libc_function *real_function(struct real *real)
{
    libc_function *function = atomic_load_explicit(&real->function, memory_order_relaxed);
    return function ? function : real_find(real);
}

static inline long invoke(const struct libc_call *call)
{
    const word *a = call->arguments;
    return real_function(call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6]);
}

static inline long invoke_int(const struct libc_call *call)
{
    return (int)invoke(call);
}

/* The label names the symbol, whatever libc's headers declare under that name. */
#define DEFINE_WRAPPER(id, symbol, observation)                                                    \
    EXPORT long wrap_##id(word a, word b, word c, word d, word e, word f) __asm__(symbol);         \
    WRAPPER_BODY(id, symbol, observation)
#define WRAPPER_BODY(id, symbol, observation)                                                      \
    static struct real real_##id = {.name = (symbol)};                                             \
    EXPORT long wrap_##id(word a, word b, word c, word d, word e, word f)                          \
    {                                                                                              \
        const struct libc_call *call = &(struct libc_call){&real_##id, {a, b, c, d, e, f}};        \
        return (observation);                                                                      \
    }

#define WRAP(name, observation) DEFINE_WRAPPER(name, #name, observation)
/* For a function and its twin with 64 after its name. */
#define WRAP_64(name, observation) WRAP(name, observation) WRAP(name##64, observation)

/* Exports wrap_NAME as that version of NAME alone, which no program finds where its libc lacks it.
 * That is for newer functions without a substitute. probe/versions.map lists the versions. */
#define VERSION_OF(name, version) __asm__(".symver wrap_" #name ", " #name "@" version)
#define WRAP_SINCE(major, minor, name, observation)                                                \
    __asm__(".symver wrap_" #name #minor ", " #name "@GLIBC_" #major "." #minor);                  \
    WRAPPER_BODY(name##minor, #name, observation)
