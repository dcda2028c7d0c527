/* Allocation for weft's own programs, which end with status 2 when memory runs out. Code that runs
 * inside the user's process must not use it. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* If set, it is called in place of ending the program, and must not return. */
extern void (*on_lack_of_memory)(void);

/* Ends the program unless `allocated`; for containers that report failure instead. */
void require_memory(bool allocated);

__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *memory, size_t count, size_t size);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull)) PRINTF_LIKE(1) char *xformat(const char *format, ...);

/* Returns `array`, which holds `count` items and was only ever grown by this function, with one
 * more zeroed item after them. */
__attribute__((returns_nonnull)) void *xextend(void *array, size_t count, size_t size);

/* Adds a zeroed item to `array`, counts it, and gives its address. */
#define APPEND(array, count)                                                                       \
    ((array) = xextend((array), (count), sizeof(__typeof__(*(array)))), &(array)[(count)++])
