#include "launch/process/output_name.h"

#include "base/os/clock.h"
#include "base/os/environment.h"
#include "launch/process/launch.h"

#include <inttypes.h>
#include <stdio.h>

/* gmtime would read the time zone, and take a lock. */
struct day output_name_day(void)
{
    static const uint8_t lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    uint64_t seconds = launch_job_date() ?: clock_read(CLOCK_REALTIME) / NS_PER_SECOND;
    unsigned day = (unsigned)(seconds / 86400 % 1000000), year = 1970, month = 0;
    for (;; month = (month + 1) % 12, year += month == 0) {
        bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        unsigned length = lengths[month] + (month == 1 && is_leap);
        if (day < length)
            break;
        day -= length;
    }
    return (struct day){year, month + 1, day + 1};
}

static const char *text_or_number(const char *text, uint64_t number, char scratch[32])
{
    snprintf(scratch, 32, "%" PRIu64, number);
    return *text ? text : scratch;
}

/* NULL if the letter is no field. */
static const char *field(char letter, const char *program, char scratch[32])
{
    struct launch launch;
    struct day day;
    switch (letter) {
    case '%':
        return "%";
    case 'c':
        return basename(program);
    case 'd':
        day = output_name_day();
        snprintf(scratch, 32, "%u-%02u-%02u", day.year, day.month, day.day);
        return scratch;
    case 'u':
        return text_or_number(environment_value(*environment_value("USER") ? "USER" : "LOGNAME"),
                              getuid(), scratch);
    case 'i':
    case 'j':
        launch_read(&launch);
        return text_or_number(letter == 'j' ? launch_job_id() : "",
                              launch.key ? launch.key >> 32 : (uint64_t)getpid(), scratch);
    default:
        return NULL;
    }
}

bool output_name_expand(const char *pattern, const char *program, char *name, size_t size)
{
    size_t used = 0;
    for (; *pattern && used < size; pattern++) {
        char scratch[32];
        const char *text = *pattern == '%' ? field(pattern[1], program, scratch) : NULL;
        if (!text)
            name[used++] = *pattern;
        pattern += text != NULL;
        for (; text && *text && used < size; text++)
            name[used++] = (char)(*text == '/' ? '_' : *text);
    }
    name[used < size ? used : 0] = 0;
    return used < size;
}

bool output_name_escape(const char *name, char *pattern, size_t size)
{
    for (; *name && size > 2; name++) {
        size_t count = *name == '%' ? 2 : 1;
        pattern = (char *)memset(pattern, *name, count) + count;
        size -= count;
    }
    *pattern = 0;
    return !*name;
}
