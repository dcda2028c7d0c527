#include "base/cursor.h"
#include "base/limits.h"
#include "formats/npy/npy.h"

#include <stdlib.h>

/* The header is a dictionary in Python's syntax. */
static const char *value_of(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": (") : "";
}

static bool read_type(const char *type, struct npy_header *header, struct error *error)
{
    if (type[0] && strchr("<>|=", type[0]) && type[1]) {
        header->is_big_endian = type[0] == '>';
        header->kind = type[1];
        header->size = (unsigned)strtoul(type + 2, NULL, 10);
    }
    unsigned size = header->size, least = header->kind == 'f' ? 4 : 1;
    return (header->kind && strchr("iufb", header->kind) && size >= least && size <= 8 &&
            !(size & (size - 1))) ||
           fail(error, "its elements are \"%.*s\", not integers, float32 or float64",
                (int)strcspn(type, "'\""), type);
}

bool npy_read_header(FILE *stream, struct npy_header *header, struct error *error)
{
    uint8_t start[12];
    char text[LONGEST_NPY_HEADER] = "";
    *header = (struct npy_header){.count = 1};
    if (fread(start, 1, 10, stream) != 10 || memcmp(start, NPY_MAGIC, strlen(NPY_MAGIC)) != 0 ||
        (start[6] > 1 && fread(start + 10, 1, 2, stream) != 2))
        return fail(error, "it does not start as a .npy file does");
    uint64_t size = cursor_uint(&(struct cursor){start + 8, 4, false}, start[6] > 1 ? 4 : 2);
    if (size >= sizeof text)
        return fail(error, "its header is longer than the limit of %d bytes", LONGEST_NPY_HEADER);
    if (fread(text, 1, size, stream) != size || !strstr(text, "shape"))
        return fail(error, "its header is cut short or malformed");
    unsigned long_dimensions = 0;
    for (const char *at = value_of(text, "shape"); *at >= '0' && *at <= '9';
         at += strspn(at, "L, ")) {
        uint64_t length = strtoull(at, (char **)&at, 10);
        long_dimensions += length > 1;
        if (__builtin_mul_overflow(header->count, length, &header->count))
            return fail(error, "its shape is too large");
    }
    if (*value_of(text, "fortran_order") == 'T' && long_dimensions > 1)
        return fail(error, "it is stored by columns; save numpy.ascontiguousarray of it");
    return read_type(value_of(text, "descr"), header, error);
}

double npy_element(const struct npy_header *header, const uint8_t *bytes)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } value = {cursor_uint(&(struct cursor){bytes, header->size, false}, header->size)};
    unsigned unused = 64 - 8 * header->size;
    if (header->is_big_endian)
        value.bits = __builtin_bswap64(value.bits) >> unused;
    if (header->kind == 'f')
        return header->size == 4 ? value.narrow : value.wide;
    return header->kind == 'i' ? (double)((int64_t)(value.bits << unused) >> unused)
                               : (double)value.bits;
}
