#include "formats/data/cells.h"

#include "base/app/alloc.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static char *trim(char *start, char *end)
{
    static const char no_break_space[] = "\u00a0";
    for (size_t size; start < end && (size = strchr(" \t\"", *start)                  ? 1
                                             : strncmp(start, no_break_space, 2) == 0 ? 2
                                                                                      : 0);)
        start += size;
    for (size_t size;
         start < end && (size = strchr(" \t\"", end[-1])                                      ? 1
                                : end - start > 1 && strncmp(end - 2, no_break_space, 2) == 0 ? 2
                                                                                              : 0);)
        end -= size;
    *end = 0;
    return start;
}

struct row split_row(char *line, char separator)
{
    struct row row = {0};
    bool is_quoted = false;
    for (char *at = line, *start = line;; at++) {
        is_quoted ^= *at == '"';
        bool is_last = !*at;
        if (!is_last && (is_quoted || *at != separator))
            continue;
        const char *cell = *APPEND(row.cells, row.count) = trim(start, at);
        if (*cell && row.filled++ == 0)
            row.first_filled = row.count - 1;
        row.last_filled = *cell ? row.count - 1 : row.last_filled;
        if (is_last)
            return row;
        start = at + 1;
    }
}

bool is_among(const char *cell, const char *const words[])
{
    while (*words && strcasecmp(cell, *words) != 0)
        words++;
    return *words;
}

/* Hexadecimal without its 0x counts, but not a single letter, which is the commonest of names. */
bool may_be_value(const char *cell)
{
    static const char *const words[] = {"na",  "n/a",      "nan",  "null",  "none",
                                        "inf", "infinity", "true", "false", NULL};
    size_t length = strlen(cell);
    bool starts_as_word = isalpha((unsigned char)*cell) || *cell == '_' ||
                          ((unsigned char)*cell >= 0xc3 && (unsigned char)*cell != 0xe2 &&
                           (unsigned char)*cell != 0xef); /* not signs, nor wide digits */
    return length && (!starts_as_word || is_among(cell, words) || strncmp(cell, "Err:", 4) == 0 ||
                      (length > 1 && strspn(cell, "0123456789abcdefABCDEF") == length));
}

bool has_number_as_word(const char *cell)
{
    for (const char *word = cell; (word = strchr(word, ' '));) {
        char *end;
        strtod(++word, &end);
        if (isdigit((unsigned char)word[*word == '-']) && (!*end || *end == ' '))
            return true;
    }
    return false;
}
