/* The types that a buffer's elements may have. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct number_type {
    const char *name;
    size_t size;
    char kind; /* 'u', 'i', 'f', or 'b' for bfloat16 */
};

/* By NumPy's name or C's, also of a pointer to it, in any letter case. NULL if it is unknown. */
const struct number_type *number_type_of(const char *name);

/* Little-endian. Exact, where a long double has 64 bits of mantissa. */
long double number_at(const struct number_type *type, const uint8_t *bytes);

#define NUMBER_TYPE_NAMES "uint8 to uint64, int8 to int64, float16, bfloat16, float32 or float64"
