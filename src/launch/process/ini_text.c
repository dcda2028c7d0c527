#include "launch/process/ini_text.h"

#include <ini.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_LINE = 256,
};

struct reading {
    const char *rest;
    ini_taker *take;
    void *context;
    struct error *error;
    int line, failed_line;
    char section[LONGEST_LINE]; /* inih would cut it at 50 characters */
};

/* A comment starts a line, or follows a space or a value that is a number. */
static bool may_start_comment(const char *line, const char *at)
{
    const char *start = at;
    while (start > line && start[-1] >= '0' && start[-1] <= '9')
        start--;
    return at == line || (start > line && strchr(start < at ? " \t=" : " \t", start[-1]));
}

static int length_before_comment(const char *line, const char *end)
{
    const char *at = line;
    while (at < end && !(strchr("#;", *at) && may_start_comment(line, at)))
        at++;
    return (int)(at - line);
}

/* inih would take an indented line for more of the one before, and cut a long one in two. */
static char *next_line(char *line, int space, void *context)
{
    struct reading *reading = context;
    if (!*reading->rest || reading->failed_line)
        return NULL;
    reading->line++;
    const char *start = reading->rest + strspn(reading->rest, " \t"), *end = strchrnul(start, '\n');
    reading->rest = end + (*end != 0);
    if (snprintf(line, (size_t)space, "%.*s", length_before_comment(start, end), start) >= space) {
        reading->failed_line = reading->line;
        error_set(reading->error, "it is longer than %d characters", space - 1);
        return NULL;
    }
    if (*line == '[' && strchr(line, ']'))
        snprintf(reading->section, sizeof reading->section, "%.*s",
                 (int)(strrchr(line, ']') - line) - 1, line + 1);
    return line;
}

static int take_setting(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    struct reading *reading = context;
    char bare[LONGEST_LINE];
    size_t length = strlen(value),
           quotes = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    snprintf(bare, sizeof bare, "%.*s", (int)(length - 2 * quotes), value + quotes);
    if (!reading->take(reading->context, reading->section, key, bare, reading->error))
        reading->failed_line = reading->line;
    return !reading->failed_line;
}

bool ini_read_text(const char *text, ini_taker *take, void *context, struct error *error)
{
    struct reading reading = {text + (strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), take, context,
                              .error = error};
    int line = ini_parse_stream(next_line, &reading, take_setting, &reading) ?: reading.failed_line;
    if (line != reading.failed_line)
        error_set(error, "it is neither [SECTION] nor KEY = VALUE");
    return line == 0 || fail_in(error, "line %d", line);
}
