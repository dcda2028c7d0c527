/* What the probe says goes to the standard error that the job began with, or nowhere. Descriptor 2
 * may since have become one of the program's data files, or a pipe whose content it parses. */
#include "probe/core/warnings.h"

#include "base/os/rawio.h"
#include "launch/process/variables.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static uint64_t trusted[STDERR_FIELDS];

void warnings_inherit_stderr(void)
{
    if (!variable_read(VARIABLE_STDERR, trusted, STDERR_FIELDS))
        stderr_identify(trusted);
}

void warnings_adopt_stderr(void)
{
    stderr_identify(trusted);
}

const uint64_t *warnings_stderr(void)
{
    return trusted;
}

void probe_say(const char *format, ...)
{
    uint64_t present[STDERR_FIELDS];
    if (!stderr_identify(present) || memcmp(present, trusted, sizeof present) != 0)
        return;
    char line[sizeof(struct error) + 128] = "weft: ", *text = line + strlen(line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof line - strlen(line) - 1, format, arguments);
    va_end(arguments);
    /* A file's name must not drive the terminal. In UTF-8 the second set of controls follows 0xc2.
     */
    for (uint8_t *at = (uint8_t *)text; *at; at++) {
        if (*at == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
            *at++ = '?', *at = '?';
        else if (*at < ' ' || *at == 0x7f)
            *at = '?';
    }
    raw_write_unsignalled(STDERR_FILENO, line, (size_t)(stpcpy(strchr(text, 0), "\n") - line));
}
