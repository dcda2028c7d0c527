#include "store/format/table.h"

enum column_encoding {
    COLUMN_CONSTANT = 0,
    COLUMN_DELTAS = 1,
};

struct staged_rows {
    const uint8_t *start;
    size_t count, width;
};

static const struct staged_row *first_row(const struct staged_rows *rows)
{
    return (const void *)rows->start;
}

static const struct staged_row *row_after(const struct staged_row *row, size_t width)
{
    return (const void *)((const uint8_t *)row + staged_row_size(width, row->tail_size));
}

static size_t count_whole_rows(const uint8_t *staged, size_t size, size_t width)
{
    size_t count = 0;
    for (; size >= staged_row_size(width, 0); count++) {
        const struct staged_row *row = (const void *)staged;
        if (row->tail_size > size || staged_row_size(width, row->tail_size) > size)
            break;
        size -= staged_row_size(width, row->tail_size);
        staged += staged_row_size(width, row->tail_size);
    }
    return count;
}

static uint8_t *encode_column(const struct staged_rows *rows, size_t column, uint8_t *out)
{
    uint8_t *values = out + 5, *at = values;
    uint64_t previous = 0, changes = 0;
    const struct staged_row *row = first_row(rows);
    for (size_t i = 0; i < rows->count; i++, row = row_after(row, rows->width)) {
        uint64_t value = column < rows->width ? row->fields[column] : row->tail_size;
        uint64_t delta = value - previous;
        at = put_varint(at, zigzag(delta));
        changes |= i ? delta : 0;
        previous = value;
    }
    if (!changes)
        at = put_varint(values, previous);
    out[0] = changes ? COLUMN_DELTAS : COLUMN_CONSTANT;
    put_uint(out + 1, (uint64_t)(at - values), 4);
    return at;
}

size_t table_encode(const void *staged, size_t size, size_t width, uint8_t *out,
                    size_t *columns_size)
{
    struct staged_rows rows = {staged, count_whole_rows(staged, size, width), width};
    uint8_t *at = put_varint(put_varint(out, rows.count), width);
    for (size_t column = 0; column <= width; column++)
        at = encode_column(&rows, column, at);
    *columns_size = (size_t)(at - out);

    const struct staged_row *row = first_row(&rows);
    for (size_t i = 0; i < rows.count; i++, row = row_after(row, width))
        at = mempcpy(at, row->fields + width, row->tail_size);
    return (size_t)(at - out);
}

static bool open_column(struct column_reader *column, struct cursor *content)
{
    uint64_t encoding = cursor_uint(content, 1);
    struct cursor values = cursor_split(content, cursor_uint(content, 4));
    *column = (struct column_reader){.deltas = values, .is_constant = encoding == COLUMN_CONSTANT};
    if (column->is_constant)
        column->value = cursor_varint(&values);
    return !values.failed && encoding <= COLUMN_DELTAS;
}

bool table_open(struct table_reader *table, struct cursor content)
{
    table->rows_left = cursor_varint(&content);
    table->width = cursor_varint(&content);
    table->failed = table->rows_left > TABLE_MAX_ROWS || table->width > TABLE_MAX_WIDTH;
    for (size_t i = 0; !table->failed && i <= table->width; i++)
        table->failed = !open_column(&table->columns[i], &content);
    table->tails = content;
    return !table->failed;
}

static uint64_t next_value(struct table_reader *table, size_t index)
{
    struct column_reader *column = &table->columns[index];
    if (!column->is_constant) {
        column->value += unzigzag(cursor_varint(&column->deltas));
        table->failed |= column->deltas.failed;
    }
    return column->value;
}

bool table_next_fields(struct table_reader *table, uint64_t *fields, size_t count,
                       uint64_t *tail_size)
{
    if (table->failed || table->rows_left == 0)
        return false;
    table->rows_left--;
    for (size_t i = 0; i < count; i++)
        fields[i] = i < table->width ? next_value(table, i) : 0;
    *tail_size = next_value(table, table->width);
    return !table->failed;
}

bool table_next(struct table_reader *table, uint64_t *fields, size_t count, struct cursor *tail)
{
    uint64_t tail_size;
    if (!table_next_fields(table, fields, count, &tail_size))
        return false;
    *tail = cursor_split(&table->tails, tail_size);
    table->failed = tail->failed;
    return !table->failed;
}
