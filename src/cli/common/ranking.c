#include "cli/common/ranking.h"

#include "base/app/alloc.h"
#include "base/containers/bytes.h"
#include "base/cursor.h"

#include <stdlib.h>

enum {
    SLACK = 1024, /* rows beyond twice the limit, before the rest are dropped */
};

struct row {
    struct cell key;
    uint64_t number; /* equal rows keep their order */
    size_t size;
    uint8_t cells[]; /* each a kind, then a text or a varint */
};

struct ranking {
    size_t column_count, sorted_column;
    uint64_t limit, added_count;
    struct row **rows;
    size_t count, capacity, given_count;
    struct bytes packed;
};

struct ranking *ranking_new(size_t column_count, size_t sorted_column, uint64_t limit)
{
    struct ranking *ranking = xcalloc(1, sizeof *ranking);
    *ranking = (struct ranking){column_count, sorted_column, .limit = limit ? limit : UINT64_MAX};
    return ranking;
}

static long double number_in(const struct cell *cell)
{
    return cell->kind == CELL_COUNT     ? (long double)cell->count
           : cell->kind == CELL_INTEGER ? (long double)cell->integer
                                        : cell->real;
}

static int compare_rows(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    int order = (a->key.kind == CELL_EMPTY) - (b->key.kind == CELL_EMPTY);
    if (a->key.kind == CELL_TEXT && b->key.kind == CELL_TEXT)
        order = strcmp(a->key.text, b->key.text);
    else if (a->key.kind >= CELL_COUNT && b->key.kind >= CELL_COUNT)
        order =
            (number_in(&a->key) < number_in(&b->key)) - (number_in(&a->key) > number_in(&b->key));
    return order ? order : a->number < b->number ? -1 : 1;
}

static void sort_and_cut(struct ranking *ranking)
{
    if (ranking->count > 0)
        qsort(ranking->rows, ranking->count, sizeof(struct row *), compare_rows);
    while (ranking->count > ranking->limit)
        free(ranking->rows[--ranking->count]);
}

static void unpack(const struct ranking *ranking, const struct row *row, struct cell cells[])
{
    struct cursor packed = cursor_over(row->cells, row->size);
    for (size_t i = 0; i < ranking->column_count; i++) {
        cells[i].kind = cursor_uint(&packed, 1);
        if (cells[i].kind == CELL_TEXT)
            cells[i].text = cursor_text(&packed);
        else
            cells[i].count = cursor_varint(&packed);
    }
}

void ranking_add(struct ranking *ranking, const struct cell cells[])
{
    struct bytes *packed = &ranking->packed;
    packed->size = 0;
    for (size_t i = 0; i < ranking->column_count; i++) {
        uint8_t number[VARINT_MAX_SIZE];
        bytes_append_uint(packed, cells[i].kind, 1);
        if (cells[i].kind == CELL_TEXT)
            bytes_append(packed, cells[i].text, strlen(cells[i].text) + 1);
        else
            bytes_append(packed, number, (size_t)(put_varint(number, cells[i].count) - number));
    }
    require_memory(!packed->failed);
    struct row *row = xcalloc(1, sizeof *row + packed->size);
    row->number = ranking->added_count++;
    row->size = packed->size;
    memcpy(row->cells, packed->data, packed->size);
    struct cell own[MAX_COLUMNS];
    unpack(ranking, row, own);
    row->key = own[ranking->sorted_column];

    if (ranking->count == ranking->capacity) {
        ranking->capacity = 2 * ranking->capacity + SLACK;
        ranking->rows = xrealloc(ranking->rows, ranking->capacity, sizeof(struct row *));
    }
    ranking->rows[ranking->count++] = row;
    if (ranking->count > SLACK && (ranking->count - SLACK) / 2 > ranking->limit)
        sort_and_cut(ranking);
}

bool ranking_next(struct ranking *ranking, struct cell cells[])
{
    if (ranking->given_count == 0)
        sort_and_cut(ranking);
    if (ranking->given_count == ranking->count)
        return false;
    unpack(ranking, ranking->rows[ranking->given_count++], cells);
    return true;
}

void ranking_free(struct ranking *ranking)
{
    if (!ranking)
        return;
    for (size_t i = 0; i < ranking->count; i++)
        free(ranking->rows[i]);
    free(ranking->rows);
    bytes_free(&ranking->packed);
    free(ranking);
}
