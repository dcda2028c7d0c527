/* A kernel's data: a column of text (.txt, .csv, .tsv), .npy, or else raw elements. Both
 * functions stream, and their errors name the file. */
#pragma once

#include "sim/kernel/kernel.h"

#include <stdio.h>

bool data_is_raw(const char *path);
/* Appends the elements to `raw`, as they would lie in memory, and counts them. */
bool data_import(const char *path, const struct argument *argument, FILE *raw, uint64_t *count,
                 struct error *error);
/* Reads `count` elements from where `raw` stands. `path` only tells the form. */
bool data_export(FILE *raw, uint64_t count, const struct datatype *type, const char *path,
                 FILE *stream, struct error *error);
