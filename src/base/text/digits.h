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

/* "%*ld" and "%*.*f", for a width of at most 32. A number that fills its field gets a space before
 * it. They may write on 32 bytes past their end. */
char *put_integer_in_field(char *out, int64_t integer, unsigned width);
char *put_real_in_field(char *out, double real, unsigned decimals, unsigned width);
