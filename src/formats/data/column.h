/* A column of numbers in a text, as people and spreadsheets save it. */
#pragma once

#include "formats/data/elements.h"

/* Of several columns, it takes the one whose heading is `name`. Errors name the line. */
bool column_read(FILE *stream, const char *name, struct elements *elements, struct error *error);
