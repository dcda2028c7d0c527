#include "launch/process/ini_text.h"

#include <ini.h>
#include <stdio.h>
#include <string.h>

struct reading {
    const char *rest;
    ini_taker *take;
    void *context;
    struct error *error;
    int line, failed_line;
    char section[INI_MAX_LINE];
};

/* How inih treats these is fixed when it is compiled: it would take an indented line for more of
 * the one before, cut a long line in two and a long section short, and keep a comment with #. */
static char *next_line(char *line, int size, void *context)
{
    struct reading *reading = context;
    if (!*reading->rest || reading->failed_line)
        return NULL;
    reading->line++;
    const char *start = reading->rest + strspn(reading->rest, " \t"), *end = start;
    while (!strchr("\n", *end) && !(strchr("#;", *end) && (end == start || strchr(" \t", end[-1]))))
        end++;
    reading->rest = strchrnul(end, '\n');
    reading->rest += *reading->rest != 0;
    if (snprintf(line, (size_t)size, "%.*s", (int)(end - start), start) >= size) {
        reading->failed_line = reading->line;
        error_set(reading->error, "it is longer than %d characters", size - 1);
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
    char bare[INI_MAX_LINE];
    size_t length = strlen(value),
           quotes = length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
    snprintf(bare, sizeof bare, "%.*s", (int)(length - 2 * quotes), value + quotes);
    if (!reading->take(reading->context, reading->section, key, bare, reading->error))
        reading->failed_line = reading->line;
    return !reading->failed_line;
}

bool ini_read_text(const char *text, ini_taker *take, void *context, struct error *error)
{
    struct reading reading = {text, take, context, .error = error};
    int line = ini_parse_stream(next_line, &reading, take_setting, &reading) ?: reading.failed_line;
    if (line != reading.failed_line)
        error_set(error, "it is neither [SECTION] nor KEY = VALUE");
    return line == 0 || fail_in(error, "line %d", line);
}
