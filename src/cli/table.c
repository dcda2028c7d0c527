#include "cli/table.h"

#include "base/alloc.h"
#include "base/cursor.h"
#include "base/range.h"
#include "base/text.h"
#include "cli/json.h"

#include <inttypes.h>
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
        size_t padding = range_size((struct range){visible_width(text), table->widths[i]});
        for (spaces += table->columns[i].is_number ? padding : 0; spaces > 0; spaces--)
            putchar_unlocked(' ');
        print_visible(stdout, text);
        spaces = 2 + (table->columns[i].is_number ? 0 : padding);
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

static void print_csv_field(const char *raw)
{
    char *text = valid_utf8(raw);
    /* A spreadsheet would run text that starts with one of these as a formula. */
    bool needs_guard = *text && strchr("=+-@\t\r", *text);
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

static void add_row(struct table *table, const char *const texts[])
{
    if (table->format == FORMAT_TEXT) {
        add_text_row(table, texts);
        return;
    }
    for (size_t i = 0; i < table->column_count; i++) {
        print_csv_field(texts[i]);
        putchar_unlocked(i + 1 < table->column_count ? ',' : '\n');
    }
}

void table_begin(struct table *table)
{
    const char *names[MAX_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        names[i] = table->columns[i].name;
    if (table->format == FORMAT_JSON)
        json_begin_array(NULL);
    else
        add_row(table, names);
}

static void print_json_row(const struct table *table, const struct cell cells[])
{
    json_begin_object(NULL);
    for (size_t i = 0; i < table->column_count; i++) {
        if (cells[i].kind == CELL_COUNT)
            json_count(table->columns[i].name, cells[i].count);
        else
            json_text(table->columns[i].name, cells[i].kind == CELL_TEXT ? cells[i].text : NULL);
    }
    json_end_object();
}

void table_print_row(struct table *table, const struct cell cells[])
{
    if (table->format == FORMAT_JSON) {
        print_json_row(table, cells);
        return;
    }
    const char *texts[MAX_COLUMNS];
    char digits[MAX_COLUMNS][24];
    for (size_t i = 0; i < table->column_count; i++) {
        if (cells[i].kind == CELL_COUNT)
            sprintf(digits[i], "%" PRIu64, cells[i].count);
        texts[i] = cells[i].kind == CELL_COUNT  ? digits[i]
                   : cells[i].kind == CELL_TEXT ? cells[i].text
                                                : "";
    }
    add_row(table, texts);
}

void table_end(struct table *table)
{
    if (table->format == FORMAT_JSON)
        json_end_array();
    release_held_rows(table);
}
