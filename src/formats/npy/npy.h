/* NumPy's .npy file. Arrays are written with one dimension, and read row by row. */
#pragma once

#include "base/error.h"

#include <stdint.h>
#include <stdio.h>

#define NPY_TYPE_NAMES                                                                             \
    ((const char *const[]){"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64",        \
                           "int64", "float16", "float32", "float64", NULL})

/* The position in NPY_TYPE_NAMES for a C type, or a pointer to one; bytes if it is unknown. */
size_t npy_type_of(const char *c_type);

/* `type` is a position in NPY_TYPE_NAMES, and `size` that of the data, which the caller writes. */
bool npy_write_header(FILE *stream, size_t type, uint64_t size, struct error *error);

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
