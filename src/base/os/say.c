#include "base/os/say.h"

#include "base/error.h"
#include "base/os/environment.h"
#include "base/os/rawio.h"
#include "base/text/text.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

bool (*may_use_stderr)(void);

static const char *const topics[DEBUG_TOPICS] = {"probe", "files", "store", "launch",
                                                 "mpi",   "xrt",   "input", "replay"};

static void write_line(const char *prefix, const char *format, va_list arguments)
{
    char line[sizeof(struct error) + 128], *text = stpcpy(line, prefix);
    vsnprintf(text, sizeof line - strlen(line) - 1, format, arguments);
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

void say_line(const char *prefix, const char *format, va_list arguments)
{
    int saved_errno = errno;
    if (!may_use_stderr || may_use_stderr())
        write_line(prefix, format, arguments);
    errno = saved_errno;
}

/* A value that names no topic, such as 1, asks for all. */
static unsigned read_topics(const char *value)
{
    unsigned chosen = 0;
    for (size_t i = 0; i < DEBUG_TOPICS; i++)
        chosen |= strcasestr(value, topics[i]) ? 1U << i : 0;
    bool is_on;
    return chosen || (parse_flag(value, &is_on) && !is_on) ? chosen : (1U << DEBUG_TOPICS) - 1;
}

void debug(enum debug_topic topic, const char *format, ...)
{
    static atomic_uint chosen; /* with one more bit once the variable has been read */
    if (!chosen && environ)
        chosen = read_topics(environment_value(VARIABLE_DEBUG)) | 1U << DEBUG_TOPICS;
    if (!(chosen >> topic & 1))
        return;
    char prefix[48];
    snprintf(prefix, sizeof prefix, "weft[%d] %s: ", getpid(), topics[topic]);
    va_list arguments;
    va_start(arguments, format);
    say_line(prefix, format, arguments);
    va_end(arguments);
}
