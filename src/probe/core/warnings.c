/* What the probe says goes to the standard error that the job began with, or nowhere. Descriptor 2
 * may since have become one of the program's data files, or a pipe whose content it parses. */
#include "probe/core/warnings.h"

#include "base/os/say.h"
#include "launch/process/variables.h"

#include <stdarg.h>
#include <string.h>

static uint64_t trusted[STDERR_FIELDS];

static bool is_stderr_trusted(void)
{
    uint64_t present[STDERR_FIELDS];
    return stderr_identify(present) && memcmp(present, trusted, sizeof present) == 0;
}

void warnings_inherit_stderr(void)
{
    may_use_stderr = is_stderr_trusted;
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
    va_list arguments;
    va_start(arguments, format);
    say_line("weft: ", format, arguments);
    va_end(arguments);
}
