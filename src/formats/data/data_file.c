#include "formats/data/data_file.h"

#include "base/app/files/file.h"
#include "base/range.h"
#include "base/text/digits.h"
#include "base/text/extension.h"
#include "base/text/text_file.h"
#include "formats/data/column.h"
#include "formats/npy/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static bool is_text(const char *path)
{
    return has_extension(path, ".txt") || has_extension(path, ".csv") ||
           has_extension(path, ".tsv") || strcmp(path, "-") == 0;
}

static bool read_npy(struct elements *elements, FILE *stream, struct error *error)
{
    struct npy_header header;
    if (!npy_read_header(stream, &header, error))
        return false;
    uint8_t raw[BATCH * sizeof(double)];
    while (elements->count < header.count) {
        size_t count =
            fread(raw, header.size, min_u64(header.count - elements->count, BATCH), stream);
        if (count == 0)
            return fail(error, "it is cut short, after %" PRIu64 " of %" PRIu64 " elements",
                        elements->count, header.count);
        for (size_t i = 0; i < count; i++)
            if (!elements_add_number(elements, npy_element(&header, raw + i * header.size), error))
                return fail_in(error, "element %" PRIu64, elements->count);
    }
    return true;
}

/* All printable, and either all numbers or with a line that is. In UTF-16, every other byte is 0.
 */
static bool looks_like_numbers(const uint8_t *start, size_t size)
{
    bool is_wide =
        size >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0);
    bool has_numbers = false, has_digit = false, has_other = false;
    size_t first = is_wide ? 2 : size >= 3 && memcmp(start, "\ufeff", 3) == 0 ? 3 : 0;
    for (size_t i = first; i < size; i++) {
        if (start[i] == 0 && is_wide)
            continue;
        if (start[i] < ' ' && !isspace(start[i]))
            return false;
        bool ends_line = start[i] == '\n' || start[i] == '\r';
        has_numbers |= ends_line && has_digit && !has_other;
        has_digit = !ends_line && (has_digit || isdigit(start[i]));
        has_other =
            !ends_line && (has_other || !(isxdigit(start[i]) || strchr(" \t+-.,;|\"xX", start[i])));
    }
    return has_numbers || (has_digit && !has_other);
}

/* What a file seems to be if it is not raw elements; or NULL. */
static const char *other_meaning(const uint8_t *start, size_t size)
{
    static const struct {
        const char *magic, *meaning;
    } formats[] = {
        {NPY_MAGIC, "NumPy's; end its name in .npy"},
        {"PK\3\4", "a workbook or another zip archive; save the column as .csv"},
        {"\xd0\xcf\x11\xe0", "a workbook; save the column as .csv"},
        {"\x1f\x8b\x08", "compressed with gzip; unpack it"},
        {"\x89HDF", "HDF5; save the array as .npy"},
        {"MATLAB ", "MATLAB's; save the array as .csv"},
    };
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (size >= strlen(formats[i].magic) &&
            memcmp(start, formats[i].magic, strlen(formats[i].magic)) == 0)
            return formats[i].meaning;
    return looks_like_numbers(start, size)
               ? "numbers as text; end its name in .txt, or give it as -"
               : NULL;
}

static bool read_raw(const char *path, struct elements *elements, FILE *stream, uint64_t *count,
                     struct error *error)
{
    uint8_t piece[sizeof elements->tokens];
    uint64_t size = 0;
    for (size_t got; (got = fread(piece, 1, sizeof piece, stream)) > 0; size += got) {
        const char *meaning =
            size || has_extension(path, ".raw") ? NULL : other_meaning(piece, got);
        if (meaning)
            return fail(error, "it seems to be %s (or if it is raw elements, in .raw)", meaning);
        fwrite(piece, 1, got, elements->raw);
    }
    *count = size / elements->type->size;
    return size % elements->type->size == 0 ||
           fail(error,
                "%" PRIu64 " bytes are not a whole number of raw %s elements; a text's name "
                "ends in .txt",
                size, elements->type->name);
}

bool data_is_raw(const char *path)
{
    return !is_text(path) && !has_extension(path, ".npy");
}

bool data_import(const char *path, const struct argument *argument, FILE *raw, uint64_t *count,
                 struct error *error)
{
    FILE *stream = is_text(path) ? text_open(path, error) : fopen(path, "rbe");
    if (!stream)
        return is_text(path) ? fail_in(error, "%s", path) : fail_errno(error, "%s", path);
    struct elements elements = {argument->datatype, .raw = raw};
    bool is_raw = data_is_raw(path);
    bool ok = is_raw          ? read_raw(path, &elements, stream, count, error)
              : is_text(path) ? column_read(stream, argument->name, &elements, error)
                              : read_npy(&elements, stream, error);
    elements_write(&elements, elements.count % BATCH);
    *count = is_raw ? *count : elements.count;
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
    if (has_extension(path, ".npy") &&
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
