#pragma once

#include "base/error.h"

#include <stdint.h>

/* Trusts the standard error that WEFT_STDERR names, or without that the present one. */
void warnings_inherit_stderr(void);
/* Trusts the present one, which a launcher has made for this rank. */
void warnings_adopt_stderr(void);
/* The value for WEFT_STDERR. */
const uint64_t *warnings_stderr(void);

/* Says a line. */
PRINTF_LIKE(1) void probe_say(const char *format, ...);
