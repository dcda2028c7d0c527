/* POSIX's extended regular expressions, on bytes. regexec takes a lock and allocates, which a
 * wrapper may not. This keeps only a few bits on the stack for each byte of the text. */
#pragma once

#include <stdbool.h>

/* False too for one with a back-reference or one of GNU's escapes, such as \b, and for one past
 * the limits of base/limits.h. */
bool regex_is_valid(const char *regex);
/* Whether a valid one matches any part of the text. */
bool regex_matches(const char *regex, const char *text);
