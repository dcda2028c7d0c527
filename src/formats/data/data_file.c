#include "formats/data/data_file.h"

#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/range.h"
#include "base/text/digits.h"
#include "base/text/text_file.h"
#include "formats/npy/npy.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum {
    BATCH = 4096,
    PIECE_SIZE = 64 << 10,
};

struct importing {
    const struct datatype *type;
    FILE *raw;
    uint64_t count, line;
    bool is_after_return;
    uint32_t tokens[BATCH];
    struct error *error;
};

static bool has_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, ending) == 0;
}

static bool is_text(const char *path)
{
    return has_ending(path, ".txt") || has_ending(path, ".csv") || strcmp(path, "-") == 0;
}

static void write_batch(const struct importing *work, size_t count)
{
    uint8_t elements[sizeof work->tokens];
    datatype_store(work->type, elements, work->tokens, count);
    fwrite(elements, work->type->size, count, work->raw);
}

static void add_token(struct importing *work, uint32_t token)
{
    work->tokens[work->count++ % BATCH] = token;
    if (work->count % BATCH == 0)
        write_batch(work, BATCH);
}

static bool add_number(struct importing *work, double number)
{
    const struct datatype *type = work->type;
    bool fits = type->is_float ? !isfinite(number) || isfinite((float)number)
                               : fabs(number) < 0x1p33 && number == (double)(int64_t)number &&
                                     datatype_holds(type, (int64_t)number);
    if (fits)
        add_token(work, type->is_float ? token_of((float)number) : (uint32_t)(int64_t)number);
    return fits || fail(work->error, "%.17g does not fit the datatype %s", number, type->name);
}

/* NumPy saves an integer as 5.000000000000000000e+00, and a spreadsheet may put it in quotes. */
static bool read_odd_line(struct importing *work, const char *start, const char *end)
{
    if (memchr(start, 0, (size_t)(end - start)))
        return fail(work->error, "it is not text");
    char *line = xstrndup(start, (size_t)(end - start));
    char *text = line + strspn(line, " \t\""), *rest;
    size_t length = strcspn(text, "#");
    bool ok = true;
    while (length > 0 && strchr(" \t\",;", text[length - 1]))
        length--;
    if (length > 0) {
        text[length] = 0;
        uint32_t token;
        double number = strtod(text, &rest);
        if (datatype_parse(work->type, text, &token, work->error))
            add_token(work, token);
        else
            ok = *rest ? fail(work->error, "\"%.60s\" is not one number", text) ||
                             fail_with_lookalikes(work->error, text)
                       : add_number(work, number);
    }
    free(line);
    return ok;
}

/* The quick way, for a plain number. Gives the end of its line, or NULL. */
static char *read_plain_line(struct importing *work, char *start)
{
    char *digits = start + (*start == '-'), *at = digits;
    int64_t value = 0;
    for (; *at >= '0' && *at <= '9' && at < digits + 10; at++)
        value = value * 10 + (*at - '0');
    value = digits == start ? value : -value;
    uint32_t token = (uint32_t)value;
    bool fits = at > digits && datatype_holds(work->type, value);
    if (work->type->is_float && at > digits) {
        errno = 0;
        token = token_of(strtof(start, &at));
        fits = errno == 0;
    }
    if (!fits || (*at != '\n' && *at != '\r'))
        return NULL;
    add_token(work, token);
    return at;
}

/* Reads the lines up to `limit`, which follows the end of one. */
static bool read_whole_lines(struct importing *work, char *start, const char *limit)
{
    for (char *end; start < limit; start = end + 1) {
        work->line += !(work->is_after_return && *start == '\n');
        if (!(end = read_plain_line(work, start))) {
            for (end = start; *end != '\n' && *end != '\r';)
                end++;
            if (end > start && !read_odd_line(work, start, end))
                return fail_in(work->error, "line %" PRIu64, work->line);
        }
        work->is_after_return = *end == '\r';
    }
    return true;
}

/* A line ends with LF, CR or both. */
static bool read_lines(struct importing *work, FILE *stream)
{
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
        ok = read_whole_lines(work, piece, piece + size - held);
        memmove(piece, piece + size - held, held);
        if (held == PIECE_SIZE)
            ok = fail(work->error,
                      "line %" PRIu64 " is longer than %d bytes; give each number a line",
                      work->line + 1, PIECE_SIZE);
    }
    free(piece);
    return ok;
}

static bool read_npy(struct importing *work, FILE *stream)
{
    struct npy_header header;
    if (!npy_read_header(stream, &header, work->error))
        return false;
    uint8_t elements[BATCH * sizeof(double)];
    while (work->count < header.count) {
        size_t count =
            fread(elements, header.size, min_u64(header.count - work->count, BATCH), stream);
        if (count == 0)
            return fail(work->error, "it is cut short, after %" PRIu64 " of %" PRIu64 " elements",
                        work->count, header.count);
        for (size_t i = 0; i < count; i++)
            if (!add_number(work, npy_element(&header, elements + i * header.size)))
                return fail_in(work->error, "element %" PRIu64, work->count);
    }
    return true;
}

static bool read_raw(struct importing *work, FILE *stream, uint64_t *count)
{
    uint64_t size = 0;
    for (size_t got; (got = fread(work->tokens, 1, sizeof work->tokens, stream)) > 0; size += got)
        fwrite(work->tokens, 1, got, work->raw);
    *count = size / work->type->size;
    return size % work->type->size == 0 ||
           fail(work->error,
                "%" PRIu64 " bytes are not a whole number of raw %s elements; a text's name "
                "ends in .txt",
                size, work->type->name);
}

bool data_import(const char *path, const struct datatype *type, FILE *raw, uint64_t *count,
                 struct error *error)
{
    FILE *stream = is_text(path) ? text_open(path, error) : fopen(path, "rbe");
    if (!stream)
        return is_text(path) ? fail_in(error, "%s", path) : fail_errno(error, "%s", path);
    struct importing work = {type, raw, .error = error};
    bool is_raw = !is_text(path) && !has_ending(path, ".npy");
    bool ok = is_raw ? read_raw(&work, stream, count)
                     : (is_text(path) ? read_lines : read_npy)(&work, stream);
    write_batch(&work, work.count % BATCH);
    *count = is_raw ? *count : work.count;
    ok = ferror(stream) ? fail_errno(error, "cannot read it") : ok;
    fclose(stream);
    return ok || fail_in(error, "%s", path);
}

/* A float gets the fewest digits that read back as the same. */
static char *put_token(char *out, const struct datatype *type, uint32_t token)
{
    if (!type->is_float)
        return put_integer(out, type->is_signed ? (int64_t)(int32_t)token : (int64_t)token);
    float value = float_of(token);
    if (fabsf(value) < 0x1p24F && token == token_of((float)(int32_t)value))
        return put_integer(out, (int32_t)value);
    int length = 0;
    for (int digits = 7; digits <= 9 && (length == 0 || strtof(out, NULL) != value); digits++)
        length = sprintf(out, "%.*g", digits, value);
    return out + length;
}

bool data_export(FILE *raw, uint64_t count, const struct datatype *type, const char *path,
                 FILE *stream, struct error *error)
{
    if (has_ending(path, ".npy") &&
        !npy_write_header(stream, number_type_of(type->pointer_name), count * type->size, error))
        return false;
    uint32_t tokens[BATCH];
    uint8_t elements[sizeof tokens];
    char text[BATCH * 17];
    for (size_t size; count > 0; count -= size) {
        if ((size = fread(elements, type->size, min_u64(count, BATCH), raw)) == 0)
            return fail(error, "%s: cannot read the results back from TMPDIR", path);
        if (!is_text(path)) {
            fwrite(elements, type->size, size, stream);
            continue;
        }
        datatype_load(type, elements, tokens, size);
        char *end = text;
        for (size_t i = 0; i < size; i++) {
            end = put_token(end, type, tokens[i]);
            *end++ = '\n';
        }
        fwrite(text, 1, (size_t)(end - text), stream);
    }
    return true;
}
