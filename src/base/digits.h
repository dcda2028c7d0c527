/* Numbers as printf writes them, many times faster, for tables of millions of rows. Each function
 * returns the end of what it wrote, and adds no NUL. */
#pragma once

#include <stdint.h>

enum {
    NUMBER_MAX_SIZE = 330, /* the largest double, with its decimals */
};

char *put_count(char *out, uint64_t count);
char *put_integer(char *out, int64_t integer);
/* "%.*f", for up to 9 decimals. */
char *put_real(char *out, double real, unsigned decimals);

/* Moves the text from `start` to `end` to the right of a field of `width`. */
char *align_right(char *start, const char *end, unsigned width);
