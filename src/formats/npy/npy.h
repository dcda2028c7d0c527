/* NumPy's .npy file, for an array of one dimension. */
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
