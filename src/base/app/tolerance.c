#include "base/app/tolerance.h"

#include "base/text/text.h"

#include <stdlib.h>
#include <string.h>

bool tolerance_read(const char *text, bool is_time, struct tolerance *tolerance,
                    struct error *error)
{
    char *end;
    double number = strtod(text, &end);
    uint64_t time;
    tolerance->is_given = true;
    if (end > text && number >= 0 && strcmp(end, "%") == 0)
        tolerance->percent = number;
    else if (is_time && parse_duration(text, &time))
        tolerance->count = (double)time;
    else if (!is_time && end > text && number >= 0 && !*end)
        tolerance->count = number;
    else
        return fail(error, "%s or a percentage, such as %s or 2.5%%, not \"%s\"",
                    is_time ? "--time-tolerance takes a time" : "--tolerance takes a number",
                    is_time ? "5ms" : "10", text);
    return true;
}
