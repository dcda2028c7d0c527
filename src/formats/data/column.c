/* The rows before the first number are titles and headings. From there on, each row has a number in
 * the same cell, or is empty. Whatever might be a value is never passed over as a heading or a
 * comment: all the values after it would then be in the wrong place. */
#include "formats/data/column.h"

#include "base/app/alloc.h"
#include "base/text/text_file.h"
#include "formats/data/cells.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

enum {
    PIECE_SIZE = 64 << 10,
    MOST_HEADING_ROWS = 20,
};

struct column {
    const char *name;
    struct elements *elements;
    uint64_t line, heading_line, heading_count;
    uint64_t doubtful_line; /* of the last heading, if that has a number in it */
    uint64_t point_line;    /* the first whose point may set off thousands */
    bool has_decimal_comma;
    size_t index, width; /* of the heading, if that names it */
    char separator;      /* 0 until one is seen */
    bool is_named;       /* by a heading, so that other columns do not matter */
    bool is_after_return;
    struct error *error;
};

static bool is_in_table(const struct column *column)
{
    return column->is_named && column->separator;
}

/* Such as #DIV/0!, #N/A and their translations, or the #INF of an old C library. A cell that is too
 * narrow shows only hashes, which before the data are taken for a rule in a comment. */
static bool is_error_value(const struct column *column, const char *hash)
{
    size_t length = strcspn(hash, " \t\",;|");
    bool has_capital = false;
    for (size_t i = 1; i < length; i++) {
        if (islower((unsigned char)hash[i]))
            return false;
        has_capital |= isupper((unsigned char)hash[i]) || (unsigned char)hash[i] >= 0x80;
    }
    const char *rest = hash + length + strspn(hash + length, " ");
    return (!*rest || strchr("\t\",;|", *rest)) &&
           (has_capital || (column->elements->count && length > 2 && strspn(hash, "#") == length));
}

/* Cuts off a comment, and finds the separator. A comma gives way, since it may be a decimal one. */
static void scan_line(struct column *column, char *line)
{
    bool is_quoted = false;
    char found = 0;
    for (char *at = line + strspn(line, " "); *at; at++) {
        is_quoted ^= *at == '"';
        if (*at == '#' && !is_quoted && (at == line || at[-1] != '#') &&
            !is_error_value(column, at) &&
            (!is_in_table(column) || (at == line && strchr(" #", at[1])))) {
            *at = 0;
            break;
        }
        if (!is_quoted && strchr(",;\t|", *at) && (!found || found == ','))
            found = *at;
    }
    if (found && !is_in_table(column))
        column->separator = found;
}

/* A name with a number beside it is no heading, but a row of data or a setting. */
static bool find_named_column(struct column *column, const struct row *row)
{
    size_t found = 0, index = 0;
    for (size_t i = 0; i < row->count; i++) {
        if (strcasecmp(row->cells[i], column->name) == 0)
            found++, index = i;
        else if (isdigit((unsigned char)*row->cells[i]))
            return true;
    }
    column->is_named = found == 1;
    column->index = index;
    column->width = row->count;
    return found <= 1 || fail(column->error, "two columns have the heading \"%s\"", column->name);
}

static bool read_heading(struct column *column, const struct row *row, bool *is_heading)
{
    if (!find_named_column(column, row))
        return false;
    *is_heading = true;
    for (size_t i = 0; !column->is_named && i < row->count; i++)
        *is_heading &= !may_be_value(row->cells[i]);
    if (*is_heading)
        column->doubtful_line =
            !column->is_named && has_number_as_word(row->cells[row->first_filled]) ? column->line
                                                                                   : 0;
    if (*is_heading && column->heading_count++ == 0)
        column->heading_line = column->line;
    return column->heading_count <= MOST_HEADING_ROWS ||
           fail(column->error, "there is still no number after %d rows of text", MOST_HEADING_ROWS);
}

static bool may_set_off_thousands(const char *mark)
{
    return mark && strspn(mark + 1, "0123456789") == 3 && !mark[4];
}

/* Where semicolons or tabs part the cells, a comma is a decimal one. */
static bool settle_marks(struct column *column, char *cell)
{
    char *comma = strchr(cell, ','), *point = strchr(cell, '.');
    if (comma && !point && column->separator && column->separator != ',' &&
        !strchr(comma + 1, ',') && (column->has_decimal_comma || !may_set_off_thousands(comma))) {
        *comma = '.';
        column->has_decimal_comma = true;
    }
    if (may_set_off_thousands(point) && !column->point_line)
        column->point_line = column->line;
    if (!column->point_line || (!column->has_decimal_comma &&
                                (column->separator != ';' || column->elements->type->is_float)))
        return true;
    column->line = column->point_line;
    return fail(column->error, "its point may set off thousands; save the numbers without that");
}

/* NumPy saves an integer as 5.000000000000000000e+00. */
static bool read_cell(struct column *column, char *cell)
{
    static const char minus_sign[] = "\u2212";
    char *rest;
    if (strncmp(cell, minus_sign, strlen(minus_sign)) == 0)
        *(cell += strlen(minus_sign) - 1) = '-';
    if (!settle_marks(column, cell))
        return false;
    uint32_t token;
    if (datatype_parse(column->elements->type, cell, &token, column->error)) {
        elements_add(column->elements, token);
        return true;
    }
    double number = strtod(cell, &rest);
    if (!*rest)
        return elements_add_number(column->elements, number, column->error);
    if (*cell == '#')
        return fail(
            column->error,
            "\"%.60s\" is a spreadsheet's error, and no number; a comment starts with \"# \"",
            cell);
    return fail(column->error, "\"%.60s\" is not one number", cell) ||
           fail_with_lookalikes(column->error, cell);
}

static bool check_row_of_table(const struct column *column, const struct row *row, const char *text)
{
    static const char *const sums[] = {"total", "totals",  "sum", "grand total",
                                       "mean",  "average", "all", NULL};
    if (row->last_filled >= column->width)
        return fail(column->error, "\"%.60s\" has more cells than the heading", text);
    if (column->index >= row->count || !*row->cells[column->index])
        return fail(column->error, "the column \"%s\" is empty, though the row is not",
                    column->name);
    for (size_t i = 0; i < row->count; i++)
        if (is_among(row->cells[i], sums))
            return fail(column->error, "\"%.60s\" may be a sum of the data, and no part of it",
                        text);
    return true;
}

static bool read_row(struct column *column, const struct row *row, const char *text)
{
    bool is_heading = false;
    if (strcmp(text, "\"\"") == 0)
        return fail(column->error, "\"\" is how pandas writes a missing value");
    if (row->filled && !column->elements->count && !column->is_named &&
        !read_heading(column, row, &is_heading))
        return false;
    if (is_heading || !row->filled)
        return true;
    if (column->is_named)
        return check_row_of_table(column, row, text) &&
               read_cell(column, row->cells[column->index]);
    return row->filled == 1 ? read_cell(column, row->cells[row->first_filled])
                            : fail(column->error,
                                   "\"%.60s\" is not one number; of several columns, one needs the "
                                   "heading \"%s\"",
                                   text, column->name);
}

static bool read_odd_line(struct column *column, const char *start, const char *end)
{
    if (memchr(start, 0, (size_t)(end - start)))
        return fail(column->error, "it is not text");
    char *text = xstrndup(start, (size_t)(end - start)), *line = xstrdup(text);
    scan_line(column, line);
    struct row row = split_row(line, column->separator);
    bool ok = read_row(column, &row, text);
    free(row.cells);
    free(line);
    free(text);
    return ok;
}

/* The quick way, for a plain number. Gives the end of its line, or NULL. */
static char *read_plain_line(struct elements *elements, char *start)
{
    char *digits = start + (*start == '-'), *at = digits;
    int64_t value = 0;
    for (; *at >= '0' && *at <= '9' && at < digits + 10; at++)
        value = value * 10 + (*at - '0');
    value = digits == start ? value : -value;
    uint32_t token = (uint32_t)value;
    bool fits = at > digits && datatype_holds(elements->type, value);
    if (elements->type->is_float && at > digits) {
        errno = 0;
        token = token_of(strtof(start, &at));
        fits = errno == 0;
    }
    if (!fits || (*at != '\n' && *at != '\r'))
        return NULL;
    elements_add(elements, token);
    return at;
}

/* Reads the lines up to `limit`, which follows the end of one. */
static bool read_whole_lines(struct column *column, char *start, const char *limit)
{
    for (char *end; start < limit; start = end + 1) {
        column->line += !(column->is_after_return && *start == '\n');
        if (is_in_table(column) || !(end = read_plain_line(column->elements, start))) {
            for (end = start; *end != '\n' && *end != '\r';)
                end++;
            if (end > start && !read_odd_line(column, start, end))
                return fail_in(column->error, "line %" PRIu64, column->line);
        }
        column->is_after_return = *end == '\r';
    }
    return true;
}

/* A line ends with LF, CR or both. */
bool column_read(FILE *stream, const char *name, struct elements *elements, struct error *error)
{
    struct column column = {name, elements, .error = error};
    char *piece = xcalloc(1, PIECE_SIZE + 1);
    bool ok = true, is_at_end = false;
    for (size_t held = 0; ok && !is_at_end;) {
        size_t size = held + fread(piece + held, 1, PIECE_SIZE - held, stream);
        is_at_end = size < PIECE_SIZE;
        if (is_at_end)
            piece[size++] = '\n';
        for (held = 0;
             held < size && piece[size - 1 - held] != '\n' && piece[size - 1 - held] != '\r';)
            held++;
        ok = read_whole_lines(&column, piece, piece + size - held);
        memmove(piece, piece + size - held, held);
        if (held == PIECE_SIZE)
            ok = fail(error, "line %" PRIu64 " is longer than %d bytes; give each number a line",
                      column.line + 1, PIECE_SIZE);
    }
    free(piece);
    if (ok && column.doubtful_line)
        return fail(error,
                    "line %" PRIu64 " may be a heading or a value; if a heading, make it \"%s\"",
                    column.doubtful_line, name);
    return ok &&
           (elements->count || column.is_named || !column.heading_count ||
            fail(error, "line %" PRIu64 " has text, and no number follows", column.heading_line));
}
