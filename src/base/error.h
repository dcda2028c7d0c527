/* The one error convention: a function that can fail returns false (or NULL) and describes the
 * cause in the caller's `struct error`; callers add context on the way up. Allocates nothing. */
#pragma once

#include "base/macros.h"

#include <stdbool.h>

struct error {
    char text[1024];
};

/* strerror looks for a translation, which allocates, and so could harm the recorded program. */
const char *errno_text(int number);

PRINTF_LIKE(2) void error_set(struct error *error, const char *format, ...);
/* Appends ": " and the text for errno. */
PRINTF_LIKE(2) void error_set_errno(struct error *error, const char *format, ...);
/* Puts "CONTEXT: " before the message. */
PRINTF_LIKE(2) void error_add_context(struct error *error, const char *format, ...);

/* The same, as expressions that are false: `return fail(error, "…")`. They are macros so that the
 * compiler and the analyser can see that value. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_errno(...) (error_set_errno(__VA_ARGS__), false)
#define fail_in(...) (error_add_context(__VA_ARGS__), false)

/* States what the code elsewhere ensures, for readers and the analyser. Not for outside input. */
static inline void invariant(bool holds)
{
    if (!holds)
        __builtin_trap();
}
