#include "launch/process/ini_text.h"

#include "base/limits.h"

#include <stdio.h>
#include <string.h>

#define BLANKS " \t\r\f\v"

/* A comment begins a line, or follows a blank. */
static size_t length_before_comment(const char *line)
{
    const char *end = line;
    while (!strchr("\n", *end) && !(strchr("#;", *end) && (end == line || strchr(BLANKS, end[-1]))))
        end++;
    return (size_t)(end - line);
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = strchr(text, 0); end > text && strchr(BLANKS, end[-1]);)
        *--end = 0;
    return text;
}

static char *unquote(char *value)
{
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = 0;
    return value + 1;
}

struct reading {
    ini_taker *take;
    void *context;
    char section[LONGEST_SETTING];
};

static bool read_line(struct reading *reading, char *line, struct error *error)
{
    char *bracket = strrchr(line, ']'), *sign = strpbrk(line, "=:");
    if (*line == '[' && bracket) {
        *bracket = 0;
        snprintf(reading->section, sizeof reading->section, "%s", trim(line + 1));
        return true;
    }
    if (*line == '[' || !sign)
        return !*line || fail(error, "it is neither [SECTION] nor KEY = VALUE");
    *sign = 0;
    return reading->take(reading->context, reading->section, trim(line), unquote(trim(sign + 1)),
                         error);
}

bool ini_read_text(const char *text, ini_taker *take, void *context, struct error *error)
{
    struct reading reading = {take, context, ""};
    for (size_t number = 1; *text; number++) {
        char line[LONGEST_SETTING + 1];
        size_t length = length_before_comment(text);
        if (length > LONGEST_SETTING)
            return fail(error, "line %zu: it is longer than %d characters", number,
                        LONGEST_SETTING);
        *(char *)mempcpy(line, text, length) = 0;
        if (!read_line(&reading, trim(line), error))
            return fail_in(error, "line %zu", number);
        text = strchrnul(text + length, '\n');
        text += *text != 0;
    }
    return true;
}
