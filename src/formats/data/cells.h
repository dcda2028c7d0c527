/* The cells of a line of text, and what they look like. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct row {
    char **cells;
    size_t count, filled, first_filled, last_filled;
};

/* Cuts the line up. Cells lose their quotes and the spaces around them. The caller frees `cells`.
 */
struct row split_row(char *line, char separator);

/* Letter case is ignored. The words end with NULL. */
bool is_among(const char *cell, const char *const words[]);
/* Whether it may be a number, or stand for one that is missing, and so is no heading. */
bool may_be_value(const char *cell);
/* As in "about 10". */
bool has_number_as_word(const char *cell);
