/* Lines on standard error from code that may run anywhere, and WEFT_DEBUG's account of what weft
 * decides. Each line is one write. Nothing here allocates, and errno is left alone. */
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stdbool.h>

#define VARIABLE_DEBUG "WEFT_DEBUG"

/* docs/troubleshooting.md says what each one tells. */
enum debug_topic {
    DEBUG_PROBE,
    DEBUG_FILES,
    DEBUG_STORE,
    DEBUG_LAUNCH,
    DEBUG_MPI,
    DEBUG_XRT,
    DEBUG_INPUT,
    DEBUG_REPLAY,
    DEBUG_TOPICS,
};

/* If set, nothing is written unless it returns true. */
extern bool (*may_use_stderr)(void);

/* Control characters are replaced. */
void say_line(const char *prefix, const char *format, va_list arguments);
PRINTF_LIKE(2) void debug(enum debug_topic topic, const char *format, ...);
