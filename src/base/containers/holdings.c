#include "base/containers/holdings.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct holding {
    struct holding *earlier;
    max_align_t memory[];
};

void *hold(struct holdings *holdings, size_t count, size_t size)
{
    size_t total;
    struct holding *holding = __builtin_mul_overflow(count, size, &total) ||
                                      __builtin_add_overflow(total, sizeof *holding, &total)
                                  ? NULL
                                  : calloc(1, total);
    if (!holding) {
        holdings->failed = true;
        return NULL;
    }
    holding->earlier = holdings->latest;
    holdings->latest = holding;
    return holding->memory;
}

const char *hold_text(struct holdings *holdings, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = size > 1 ? hold(holdings, size, 1) : NULL;
    if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text ? text : "";
}

void holdings_free(struct holdings *holdings)
{
    for (struct holding *holding; (holding = holdings->latest); free(holding))
        holdings->latest = holding->earlier;
    holdings->failed = false;
}
