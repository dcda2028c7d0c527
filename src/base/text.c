#include "base/text.h"

#include "base/alloc.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    ESCAPE_SIZE = 4, /* \xNN */
};

/* Three significant digits, in the largest unit that keeps the number at 1 or more. */
static struct short_text scaled_text(uint64_t amount, double step, const char *const units[])
{
    struct short_text result;
    double value = (double)amount;
    size_t unit = 0;
    for (; value >= step && units[unit + 1]; unit++)
        value /= step;
    int decimals = unit == 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit]);
    return result;
}

struct short_text size_text(uint64_t bytes)
{
    return scaled_text(bytes, 1024, (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", NULL});
}

struct short_text duration_text(uint64_t nanoseconds)
{
    return scaled_text(nanoseconds, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct short_text count_text(uint64_t count, const char *noun)
{
    struct short_text result;
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    snprintf(result.text, sizeof result.text, "%" PRIu64 " %s%s", count, noun,
             count == 1 ? "" : plural);
    return result;
}

bool parse_count(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && !*end && errno == 0;
}

size_t utf8_character_size(const char *text)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t size = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= smallest[size] && code <= 0x10ffff && !is_surrogate ? size : 0;
}

char *valid_utf8(const char *text)
{
    char *copy = xcalloc(strlen(text) + 1, ESCAPE_SIZE), *end = copy;
    while (*text) {
        size_t size = utf8_character_size(text);
        end = size ? mempcpy(end, text, size) : end + sprintf(end, "\\x%02x", (uint8_t)*text);
        text += size ? size : 1;
    }
    return copy;
}

static bool is_control(const uint8_t *character)
{
    return character[0] < 0x20 || character[0] == 0x7f ||
           (character[0] == 0xc2 && character[1] < 0xa0);
}

/* The size of the character that starts `text` if it is safe to show, else 0. */
static size_t showable_size(const char *text)
{
    size_t size = utf8_character_size(text);
    return size && !is_control((const uint8_t *)text) ? size : 0;
}

void print_visible(FILE *stream, const char *text)
{
    while (*text) {
        size_t plain = 0;
        for (size_t size; (size = showable_size(text + plain));)
            plain += size;
        fwrite(text, 1, plain, stream);
        text += plain;
        if (*text)
            fprintf(stream, "\\x%02x", (uint8_t)*text++);
    }
}

size_t visible_width(const char *text)
{
    size_t width = 0;
    while (*text) {
        size_t size = showable_size(text);
        width += size ? 1 : ESCAPE_SIZE;
        text += size ? size : 1;
    }
    return width;
}
