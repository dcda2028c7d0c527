#include "base/app/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void (*on_lack_of_memory)(void);

void require_memory(bool allocated)
{
    if (allocated)
        return;
    if (on_lack_of_memory)
        on_lack_of_memory();
    fputs("weft: out of memory\n", stderr);
    exit(2);
}

static void *checked(void *memory)
{
    require_memory(memory != NULL);
    return memory;
}

void *xcalloc(size_t count, size_t size)
{
    return checked(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

char *xstrndup(const char *text, size_t size)
{
    return checked(strndup(size ? text : "", size));
}

char *xstrdup(const char *text)
{
    return checked(strdup(text));
}

char *xformat(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    require_memory(vasprintf(&text, format, arguments) >= 0);
    va_end(arguments);
    return text;
}

void *xextend(void *array, size_t count, size_t size)
{
    /* The capacity is the count rounded up to a power of two, so it need not be stored. */
    bool is_full = (count & (count - 1)) == 0;
    if (is_full)
        array = xrealloc(array, count * 2, size);
    memset((char *)array + count * size, 0, size);
    return array;
}
