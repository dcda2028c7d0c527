/* Gathers rows as Arrow's columns: 64-bit integers and reals, and UTF-8 texts, which for labels are
 * in a dictionary of each batch's own. An empty cell is null.
 *
 * Fresh memory costs more than all else here, and in a trace most columns seldom change. So a run
 * of equal cells is written only as it ends, and batches in which a column has one value share it.
 */
#pragma once

#include "api/arrow_arrays.h"
#include "base/app/pool.h"
#include "base/containers/bytes.h"
#include "base/containers/idmap.h"

/* Zeroed but for the columns is empty. */
struct batch {
    const struct column *columns;
    size_t column_count, row_count, text_size;
    bool has_lost_numbers; /* too large for their column, in any batch */
    struct builder {
        size_t run_start, null_count;
        bool is_valid;     /* these two are of the run */
        uint64_t value;    /* a number's bits, or a label's index */
        uint64_t *numbers; /* the values, while the run is of a whole number */
        struct buffer *validity, *values;
        struct buffer *constant; /* a whole batch of `constant_value` */
        uint64_t constant_value;
        struct bytes offsets, texts;
        struct idmap labels; /* by checksum */
        const struct label *label;
    } builders[MAX_COLUMNS];
    struct pool pool; /* of the labels */
};

/* `changes` is as for a row_sink, and has every column of TEXTS. Returns whether there is room for
 * another. */
bool batch_add(struct batch *batch, const struct cell cells[], uint32_t changes);
/* Moves the rows out, and leaves it empty. */
void batch_export(struct batch *batch, struct ArrowArray *out);
void batch_free(struct batch *batch);
