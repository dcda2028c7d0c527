#include "tables/cell_text.h"

#include "formats/json.h"

#include <float.h>
#include <math.h>

enum {
    REAL_DECIMALS = 6,
};

const char *cell_text(const struct cell *cell, char scratch[NUMBER_MAX_SIZE])
{
    if (cell->kind == CELL_TEXT)
        return cell->text;
    if (cell->kind >= CELL_FLOAT) {
        snprintf(scratch, NUMBER_MAX_SIZE, "%.*g",
                 cell->kind == CELL_FLOAT ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG, cell->real);
        return scratch;
    }
    char *end = cell->kind == CELL_COUNT     ? put_count(scratch, cell->count)
                : cell->kind == CELL_INTEGER ? put_integer(scratch, cell->integer)
                : cell->kind == CELL_REAL    ? put_real(scratch, cell->real, REAL_DECIMALS)
                                             : scratch;
    *end = 0;
    return scratch;
}

void cell_write_json(const char *key, const struct cell *cell, const char *text)
{
    if (cell->kind == CELL_TEXT || (cell->kind >= CELL_FLOAT && isinf(cell->real)))
        json_text(key, text);
    else if (cell->kind == CELL_EMPTY || (cell->kind == CELL_REAL && !isfinite(cell->real)))
        json_text(key, NULL);
    else
        json_number(key, text);
}
