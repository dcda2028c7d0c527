#include "cli/common/table.h"

#include "base/app/alloc.h"
#include "base/app/visible.h"
#include "base/cursor.h"
#include "base/range.h"
#include "cli/common/ranking.h"
#include "formats/json.h"
#include "tables/cell_text.h"

#include <stdlib.h>

enum {
    HELD_ROWS = 1000,
    WIDEST_COLUMN = 60, /* a longer cell pushes the rest of its own row aside, and no other */
};

static void print_text_row(const struct table *table, const char *const texts[])
{
    size_t count = table->column_count, spaces = 0;
    while (count > 1 && !*texts[count - 1])
        count--;
    fputs(table->indent ? table->indent : "", stdout);
    for (size_t i = 0; i < count; i++) {
        const char *text = *texts[i] ? texts[i] : "-";
        bool is_number = table->columns[i].type >= NUMBERS;
        size_t padding = range_size((struct range){visible_width(text), table->widths[i]});
        for (spaces += is_number ? padding : 0; spaces > 0; spaces--)
            putchar_unlocked(' ');
        print_visible(stdout, text);
        spaces = 2 + (is_number ? 0 : padding);
    }
    putchar_unlocked('\n');
}

static void release_held_rows(struct table *table)
{
    require_memory(!table->held.failed);
    for (struct cursor held = cursor_over(table->held.data, table->held.size); held.left > 0;) {
        const char *texts[MAX_COLUMNS];
        for (size_t i = 0; i < table->column_count; i++)
            texts[i] = cursor_text(&held);
        print_text_row(table, texts);
    }
    bytes_free(&table->held);
}

static void add_text_row(struct table *table, const char *const texts[])
{
    if (table->row_count >= HELD_ROWS) {
        print_text_row(table, texts);
        return;
    }
    for (size_t i = 0, count = table->column_count; i < count; i++) {
        bytes_append(&table->held, texts[i], strlen(texts[i]) + 1);
        table->widths[i] =
            min_u64(max_u64(table->widths[i], visible_width(texts[i])), WIDEST_COLUMN);
    }
    if (++table->row_count == HELD_ROWS)
        release_held_rows(table);
}

static bool is_plain_ascii(const char *text)
{
    for (; *text; text++)
        if (*text < ' ' || *text == ',' || *text == '"')
            return false;
    return true;
}

/* For a cell, which is short, this is quicker than fputs. */
static void print_plain(const char *text)
{
    for (FILE *stream = stdout; *text; text++)
        putc_unlocked(*text, stream);
}

static void print_csv_text(const char *raw)
{
    /* A spreadsheet would run text that starts with one of these as a formula. */
    bool needs_guard = *raw && strchr("=+-@\t\r", *raw);
    if (!needs_guard && is_plain_ascii(raw)) {
        print_plain(raw);
        return;
    }
    char *text = valid_utf8(raw);
    bool needs_quotes = needs_guard || strpbrk(text, ",\"\r\n");
    fputs(needs_guard ? "\"'" : needs_quotes ? "\"" : "", stdout);
    for (const char *at = text; *at; at++) {
        if (*at == '"')
            putchar_unlocked('"');
        putchar_unlocked(*at);
    }
    fputs(needs_quotes ? "\"" : "", stdout);
    free(text);
}

static void print_cells(struct table *table, const struct cell cells[])
{
    const char *texts[MAX_COLUMNS];
    char numbers[MAX_COLUMNS][NUMBER_MAX_SIZE];
    size_t count = table->column_count;
    for (size_t i = 0; i < count; i++)
        texts[i] = cell_text(&cells[i], numbers[i]);
    if (table->format == FORMAT_TEXT) {
        add_text_row(table, texts);
    } else if (table->format == FORMAT_JSON) {
        json_begin_object(NULL);
        for (size_t i = 0; i < count; i++)
            cell_write_json(table->columns[i].name, &cells[i], texts[i]);
        json_end_object();
    } else {
        for (size_t i = 0; i < count; i++) {
            if (cells[i].kind == CELL_TEXT)
                print_csv_text(texts[i]);
            else
                print_plain(texts[i]);
            putchar_unlocked(i + 1 < count ? ',' : '\n');
        }
    }
}

void table_begin(struct table *table)
{
    struct cell names[MAX_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        names[i] = text_cell(table->columns[i].name);
    if (table->format == FORMAT_JSON)
        json_begin_array(NULL);
    else
        print_cells(table, names);
    if (table->sorted_by)
        table->ranking = ranking_new(table->column_count,
                                     (size_t)(table->sorted_by - table->columns), table->limit);
}

void table_print_row(struct table *table, const struct cell cells[])
{
    if (table->ranking)
        ranking_add(table->ranking, cells);
    else if (!table->limit || table->printed_count++ < table->limit)
        print_cells(table, cells);
}

bool table_wants_more(const struct table *table)
{
    return !ferror_unlocked(stdout) &&
           (table->ranking || !table->limit || table->printed_count < table->limit);
}

void table_end(struct table *table)
{
    for (struct cell cells[MAX_COLUMNS]; table->ranking && ranking_next(table->ranking, cells);)
        print_cells(table, cells);
    ranking_free(table->ranking);
    if (table->format == FORMAT_JSON)
        json_end_array();
    release_held_rows(table);
}
