/* NumPy's .npy file. Arrays are written with one dimension, and read row by row. */
#pragma once

#include "base/app/number_type.h"
#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

/* `size` is that of the data, which the caller writes. A bfloat16 is two bytes of no type to NumPy.
 */
bool npy_write_header(FILE *stream, const struct number_type *type, uint64_t size,
                      struct error *error);

#define NPY_MAGIC "\x93NUMPY"

struct npy_header {
    char kind; /* 'i', 'u', 'f' or 'b' */
    unsigned size;
    bool is_big_endian;
    uint64_t count;
};

/* Leaves the stream at the data. */
bool npy_read_header(FILE *stream, struct npy_header *header, struct error *error);
/* A double holds whatever a token can. */
double npy_element(const struct npy_header *header, const uint8_t *bytes);
