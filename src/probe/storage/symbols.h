/* The functions and volumes that operations and files refer to by number. A forked child inherits
 * the numbers. No locks; errno is left alone. */
#pragma once

#include "probe/core/libc_call.h"
#include "storage/record/op.h"

struct symbol {
    const char *text;
    enum name_kind kind;
};

/* The same number for the same `text`, which must last. They count from 1; 0 once there are too
 * many. */
uint16_t symbol_number(enum name_kind kind, const char *text);
/* Its text is NULL past the last one. */
struct symbol symbol_with_number(uint16_t number);

static inline uint16_t function_number(struct real *real)
{
    uint16_t number = atomic_load_explicit(&real->symbol, memory_order_relaxed);
    if (!number) {
        number = symbol_number(NAMES_FUNCTION, real->name);
        real->symbol = number;
    }
    return number;
}
