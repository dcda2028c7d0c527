/* A cell as text, and as JSON. */
#pragma once

#include "base/text/digits.h"
#include "tables/cell.h"

/* "" for an empty one. */
const char *cell_text(const struct cell *cell, char scratch[NUMBER_MAX_SIZE]);
/* `text` is from cell_text. */
void cell_write_json(const char *key, const struct cell *cell, const char *text);
