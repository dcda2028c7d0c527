#include "base/text.h"

#include "base/alloc.h"
#include "base/clock.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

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
    return scaled_text(bytes, 1024,
                       (const char *const[]){"B", "KiB", "MiB", "GiB", "TiB", "PiB", NULL});
}

struct short_text duration_text(uint64_t nanoseconds)
{
    return scaled_text(nanoseconds, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct short_text date_text(uint64_t date)
{
    struct short_text result = {"unknown"};
    struct tm calendar;
    if (date && gmtime_r(&(time_t){(time_t)(date / NS_PER_SECOND)}, &calendar))
        strftime(result.text, sizeof result.text, "%F %T UTC", &calendar);
    return result;
}

struct short_text count_text(uint64_t count, const char *noun)
{
    struct short_text result;
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    snprintf(result.text, sizeof result.text, "%" PRIu64 " %s%s", count, noun,
             count == 1 ? "" : plural);
    return result;
}

struct short_text id_text(uint64_t id)
{
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%" PRIu64, id);
    return result;
}

bool parse_count(const char *text, uint64_t *value)
{
    char *end;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && !*end && errno == 0;
}

bool parse_size(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    double value = 0, scale = 1;
    size_t digits = 0;
    /* By hand, because strtod follows the recorded program's locale. */
    for (text += strspn(text, " "); isdigit((unsigned char)*text); digits++)
        value = value * 10 + (*text++ - '0');
    for (text += *text == '.'; isdigit((unsigned char)*text); digits++)
        value += (*text++ - '0') / (scale *= 10);
    text += strspn(text, " ");
    const char *prefix = *text ? strchr(prefixes, *text | 0x20) : NULL;
    if (prefix) {
        value *= (double)(1ULL << 10 * (prefix - prefixes + 1));
        text += (text[1] | 0x20) == 'i' ? 2 : 1;
    }
    text += (*text | 0x20) == 'b';
    *bytes = value < 0x1p63 ? (uint64_t)value : 0;
    return digits > 0 && value < 0x1p63 && !text[strspn(text, " \r")];
}

bool parse_duration(const char *text, uint64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double size;
    } units[] = {{"", 1e9},  {"ns", 1},     {"us", 1e3},  {"ms", 1e6},
                 {"s", 1e9}, {"min", 60e9}, {"h", 3600e9}};
    char *unit;
    double number = strtod(text, &unit);
    if (unit == text)
        return false;
    unit += strspn(unit, " ");
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        double time = number * units[i].size;
        if (strcasecmp(unit, units[i].name) == 0 && time >= 0 && time < 0x1p63) {
            *nanoseconds = (uint64_t)(time + 0.5);
            return true;
        }
    }
    return false;
}

bool parse_flag(const char *text, bool *flag)
{
    static const char *const words[] = {"", "0", "no", "false", "off", "1", "yes", "true", "on"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        *flag = i > 4;
        if (strcasecmp(text, words[i]) == 0)
            return true;
    }
    return false;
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

static char *escape_others(const char *text, size_t (*size_if_kept)(const char *text))
{
    char *copy = xcalloc(strlen(text) + 1, ESCAPE_SIZE), *end = copy;
    while (*text) {
        size_t size = size_if_kept(text);
        end = size ? mempcpy(end, text, size) : end + sprintf(end, "\\x%02x", (uint8_t)*text);
        text += size ? size : 1;
    }
    return copy;
}

char *valid_utf8(const char *text)
{
    return escape_others(text, utf8_character_size);
}

bool is_control_character(const char *text)
{
    const uint8_t *character = (const uint8_t *)text;
    return character[0] < 0x20 || character[0] == 0x7f ||
           (character[0] == 0xc2 && character[1] < 0xa0);
}

/* The size of the character that starts `text` if it is safe to show, else 0. */
static size_t showable_size(const char *text)
{
    size_t size = utf8_character_size(text);
    return size && !is_control_character(text) ? size : 0;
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

char *visible_text(const char *text)
{
    return escape_others(text, showable_size);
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

struct short_text window_text(struct range window)
{
    struct short_text text = id_text(window.start);
    if (window.end == UINT64_MAX)
        snprintf(text.text, sizeof text.text, "from %" PRIu64 " on", window.start);
    else if (range_size(window) > 1)
        snprintf(text.text, sizeof text.text, "%" PRIu64 " to %" PRIu64, window.start,
                 window.end - 1);
    return text;
}

bool parse_window(const char *text, struct range *window)
{
    char first[32] = "0";
    const char *dash = strchrnul(text, '-'), *last = *dash ? dash + 1 : text;
    if (dash > text)
        snprintf(first, sizeof first, "%.*s", (int)(dash - text), text);
    window->end = UINT64_MAX;
    bool is_read = (dash > text || *last) && parse_count(first, &window->start) &&
                   (!*last || parse_count(last, &window->end));
    window->end += window->end < UINT64_MAX;
    return is_read && !range_is_empty(*window);
}
