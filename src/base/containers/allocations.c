#include "base/containers/allocations.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

struct allocation_link {
    struct allocation_link *earlier;
    max_align_t memory[];
};

void *allocate(struct allocations *allocations, size_t count, size_t size)
{
    size_t total;
    struct allocation_link *allocation_link =
        __builtin_mul_overflow(count, size, &total) ||
                __builtin_add_overflow(total, sizeof *allocation_link, &total)
            ? NULL
            : calloc(1, total);
    if (!allocation_link) {
        allocations->failed = true;
        return NULL;
    }
    allocation_link->earlier = allocations->latest;
    allocations->latest = allocation_link;
    return allocation_link->memory;
}

const char *allocate_text(struct allocations *allocations, const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = size > 1 ? allocate(allocations, size, 1) : NULL;
    if (text)
        vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text ? text : "";
}

void allocations_free(struct allocations *allocations)
{
    for (struct allocation_link *allocation_link; (allocation_link = allocations->latest);
         free(allocation_link))
        allocations->latest = allocation_link->earlier;
    allocations->failed = false;
}
