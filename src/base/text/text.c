#include "base/text/text.h"

#include "base/macros.h"
#include "base/os/clock.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Three significant digits, in the largest unit that keeps the number at 1 or more. */
static struct short_text scaled_text(uint64_t amount, double step, const char *const units[])
{
    struct short_text result;
    double value = (double)amount;
    size_t unit = 0;
    for (; value >= step - 0.5 && units[unit + 1]; unit++)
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

static struct short_text three_digits(double value, const char *unit)
{
    struct short_text result;
    snprintf(result.text, sizeof result.text, "%.*f %s",
             value >= 100  ? 0
             : value >= 10 ? 1
                           : 2,
             value, unit);
    return result;
}

struct short_text duration_text(uint64_t nanoseconds)
{
    double seconds = (double)nanoseconds / NS_PER_SECOND;
    return seconds < 1000
               ? scaled_text(nanoseconds, 1000, (const char *const[]){"ns", "us", "ms", "s", NULL})
           : seconds < 120 * 60  ? three_digits(seconds / 60, "min")
           : seconds < 48 * 3600 ? three_digits(seconds / 3600, "h")
                                 : three_digits(seconds / 86400, "days");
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
    for (size_t i = 0; i < COUNT_OF(units); i++) {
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
