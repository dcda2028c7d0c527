/* Every text that a user gives is opened here. It is UTF-8, unless a byte-order mark says UTF-16.
 * Errors name no file. */
#pragma once

#include "base/containers/bytes.h"

#include <stdio.h>

/* A stream of UTF-8 that stands after any mark; or NULL. "-" is standard input. */
FILE *text_open(const char *path, struct error *error);

/* Reads it whole, with \n for every kind of line end, and a NUL after it. */
bool text_read(const char *path, size_t limit, struct bytes *text, struct error *error);

/* For UTF-8 that comes from no file of its own, such as a decompressor. */
const char *text_after_mark(const char *text);

/* Once a text has been refused: adds to the error if a word processor's quotes or spaces stand
 * outside its strings and comments, since those are hard to see. Returns false. */
bool fail_with_lookalikes(struct error *error, const char *text);
