#include "api/arrow_batch.h"

#include "base/app/alloc.h"
#include "base/app/visible.h"
#include "store/format/hash.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_ROWS = 1 << 16,
    BATCH_TEXT_SIZE = 16 << 20,
};

struct label {
    int32_t index;
    char text[];
};

/* Readers take UTF-8 on trust, and a file's name may be any bytes. */
static void append_text(struct batch *batch, struct builder *builder, const char *text)
{
    size_t length = 0;
    while (text[length] > 0)
        length++;
    char *escaped = text[length] ? valid_utf8(text) : NULL;
    length = escaped ? strlen(escaped) : length;
    bytes_append(&builder->texts, escaped ?: text, length);
    bytes_append(&builder->offsets, &(int32_t){(int32_t)builder->texts.size}, sizeof(int32_t));
    batch->text_size += length;
    free(escaped);
}

static const struct label *label_of(struct batch *batch, struct builder *builder, const char *text)
{
    size_t length = strlen(text);
    uint64_t key = checksum_of(text, length);
    struct label *label = idmap_get(&builder->labels, key);
    if (!label) {
        label = pool_take(&batch->pool, sizeof *label + length + 1);
        label->index = (int32_t)builder->labels.count;
        memcpy(label->text, text, length);
        require_memory(idmap_put(&builder->labels, key, label));
        append_text(batch, builder, text);
    }
    return label;
}

static size_t width_of(enum column_type type)
{
    return type == LABELS ? sizeof(int32_t) : sizeof(int64_t);
}

static void fill(struct buffer *buffer, enum column_type type, size_t start, size_t end,
                 uint64_t value)
{
    for (size_t row = start; type == LABELS && row < end; row++)
        ((int32_t *)buffer->data)[row] = (int32_t)value;
    for (size_t row = start; type > LABELS && row < end; row++)
        ((uint64_t *)buffer->data)[row] = value;
}

static void end_run(struct builder *builder, enum column_type type, size_t end)
{
    if (!builder->validity) {
        builder->validity =
            buffer_of(memset(xrealloc(NULL, BATCH_ROWS / 8, 1), 0xff, BATCH_ROWS / 8));
        builder->values =
            type == TEXTS ? NULL : buffer_of(xrealloc(NULL, BATCH_ROWS, width_of(type)));
    }
    if (!builder->is_valid) {
        uint8_t *validity = builder->validity->data;
        for (size_t row = builder->run_start; row < end; row++)
            validity[row / 8] &= (uint8_t) ~(1U << row % 8);
        builder->null_count += end - builder->run_start;
    }
    fill(builder->values, type, builder->run_start, end, builder->value);
    builder->run_start = end;
}

/* Gives false for null. */
static bool encode(struct batch *batch, struct builder *builder, enum column_type type,
                   const struct cell *cell, uint64_t *value)
{
    if (type == TEXTS)
        append_text(batch, builder, cell->kind == CELL_TEXT ? cell->text : "");
    if (type == TEXTS || cell->kind == CELL_EMPTY || (type == REALS && cell->kind == CELL_TEXT))
        return type == TEXTS && cell->kind == CELL_TEXT;
    if (type == LABELS) {
        if (!builder->label || strcmp(cell->text, builder->label->text) != 0)
            builder->label = label_of(batch, builder, cell->text);
        *value = (uint64_t)builder->label->index;
    } else if (type == REALS) {
        double real = cell->kind == CELL_COUNT     ? (double)cell->count
                      : cell->kind == CELL_INTEGER ? (double)cell->integer
                                                   : cell->real;
        memcpy(value, &real, sizeof real);
    } else if (cell->kind == CELL_COUNT && cell->count > INT64_MAX) {
        return !(batch->has_lost_numbers = true);
    } else {
        *value = cell->count;
    }
    return true;
}

static void begin_batch(struct batch *batch)
{
    for (size_t i = 0; i < batch->column_count; i++)
        if (batch->columns[i].type <= LABELS)
            bytes_append_uint(&batch->builders[i].offsets, 0, sizeof(int32_t));
}

__attribute__((noinline)) static void add_cell(struct batch *batch, size_t column,
                                               const struct cell *cell)
{
    struct builder *builder = &batch->builders[column];
    enum column_type type = batch->columns[column].type;
    uint64_t value = 0;
    bool is_valid = encode(batch, builder, type, cell, &value);
    if (value == builder->value && is_valid == builder->is_valid)
        return;
    if (batch->row_count > 0)
        end_run(builder, type, batch->row_count);
    builder->value = value;
    builder->is_valid = is_valid;
    builder->numbers =
        type == NUMBERS && is_valid && builder->values ? builder->values->data : NULL;
}

bool batch_add(struct batch *batch, const struct cell cells[], uint32_t changes)
{
    size_t row = batch->row_count;
    if (row == 0)
        begin_batch(batch);
    for (uint64_t left = (row ? changes : UINT32_MAX) & ((1ULL << batch->column_count) - 1); left;
         left &= left - 1) {
        size_t i = (size_t)__builtin_ctzll(left);
        struct builder *builder = &batch->builders[i];
        /* Most changes are from one number to another. */
        if (builder->numbers && cells[i].kind != CELL_EMPTY && cells[i].integer >= 0) {
            for (size_t earlier = builder->run_start; earlier < row; earlier++)
                builder->numbers[earlier] = builder->value;
            builder->run_start = row;
            builder->value = cells[i].count;
        } else {
            add_cell(batch, i, &cells[i]);
        }
    }
    return ++batch->row_count < BATCH_ROWS && batch->text_size < BATCH_TEXT_SIZE;
}

static struct ArrowArray *export_texts(struct builder *builder, struct buffer *validity)
{
    bytes_append(&builder->texts, "", 1); /* so that there is a buffer */
    require_memory(!builder->texts.failed && !builder->offsets.failed);
    return array_of(builder->offsets.size / sizeof(int32_t) - 1,
                    (struct buffer *[]){validity, buffer_of(builder->offsets.data),
                                        buffer_of(builder->texts.data)},
                    3);
}

/* Zeros also serve as the validity of a column that is all null. */
static struct ArrowArray *export_constant(struct builder *builder, enum column_type type)
{
    if (!builder->constant || builder->constant_value != builder->value) {
        buffer_release(builder->constant);
        builder->constant = buffer_of(xcalloc(BATCH_ROWS, width_of(type)));
        builder->constant_value = builder->value;
        fill(builder->constant, type, 0, builder->value ? BATCH_ROWS : 0, builder->value);
    }
    struct ArrowArray *array =
        array_of(BATCH_ROWS,
                 (struct buffer *[]){builder->is_valid ? NULL : buffer_share(builder->constant),
                                     buffer_share(builder->constant)},
                 2);
    array->null_count = builder->is_valid ? 0 : BATCH_ROWS;
    return array;
}

static struct ArrowArray *export_runs(struct builder *builder, enum column_type type, size_t rows)
{
    end_run(builder, type, rows);
    if (builder->values)
        builder->values->data = xrealloc(builder->values->data, rows, width_of(type));
    struct ArrowArray *array =
        type == TEXTS ? export_texts(builder, builder->validity)
                      : array_of(rows, (struct buffer *[]){builder->validity, builder->values}, 2);
    array->null_count = (int64_t)builder->null_count;
    return array;
}

static struct ArrowArray *export_column(struct builder *builder, enum column_type type, size_t rows)
{
    bool is_constant = rows == BATCH_ROWS && !builder->validity && type != TEXTS;
    struct ArrowArray *array =
        is_constant ? export_constant(builder, type) : export_runs(builder, type, rows);
    array->dictionary = type == LABELS ? export_texts(builder, NULL) : NULL;
    idmap_free(&builder->labels);
    *builder =
        (struct builder){.constant = builder->constant, .constant_value = builder->constant_value};
    return array;
}

void batch_export(struct batch *batch, struct ArrowArray *out)
{
    struct ArrowArray *rows = array_of(batch->row_count, (struct buffer *[]){NULL}, 1);
    rows->children = xcalloc(batch->column_count, sizeof(struct ArrowArray *));
    for (size_t i = 0; i < batch->column_count; i++)
        rows->children[rows->n_children++] =
            export_column(&batch->builders[i], batch->columns[i].type, batch->row_count);
    batch->row_count = batch->text_size = 0;
    pool_free(&batch->pool);
    *out = *rows;
    free(rows);
}

void batch_free(struct batch *batch)
{
    for (struct builder *builder = batch->builders; builder < batch->builders + MAX_COLUMNS;
         builder++) {
        buffer_release(builder->validity);
        buffer_release(builder->values);
        buffer_release(builder->constant);
        bytes_free(&builder->offsets);
        bytes_free(&builder->texts);
        idmap_free(&builder->labels);
    }
    pool_free(&batch->pool);
}
