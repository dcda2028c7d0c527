#include "base/app/number_type.h"

#include "base/app/alloc.h"
#include "base/cursor.h"

#include <math.h>
#include <strings.h>

static const struct number_type types[] = {
    {"uint8", 1, 'u'},   {"int8", 1, 'i'},     {"uint16", 2, 'u'},  {"int16", 2, 'i'},
    {"uint32", 4, 'u'},  {"int32", 4, 'i'},    {"uint64", 8, 'u'},  {"int64", 8, 'i'},
    {"float16", 2, 'f'}, {"bfloat16", 2, 'b'}, {"float32", 4, 'f'}, {"float64", 8, 'f'}};

/* Not char: an NPU's kernels declare all their buffers so. */
static const char *const synonyms[][2] = {
    {"short", "int16"},   {"unsigned short", "uint16"}, {"ushort", "uint16"},
    {"int", "int32"},     {"unsigned int", "uint32"},   {"uint", "uint32"},
    {"long", "int64"},    {"unsigned long", "uint64"},  {"ulong", "uint64"},
    {"half", "float16"},  {"fp16", "float16"},          {"bf16", "bfloat16"},
    {"float", "float32"}, {"double", "float64"}};

static bool is_named(const char *text, const char *name)
{
    size_t length = strlen(name);
    if (strncasecmp(text, name, length) != 0)
        return false;
    text += length;
    text += strncmp(text, "_t", 2) == 0 ? 2 : 0;
    return text[strspn(text, " *")] == 0;
}

const struct number_type *number_type_of(const char *name)
{
    name += strncmp(name, "const ", 6) == 0 ? 6 : 0;
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (is_named(name, synonyms[i][0]))
            name = synonyms[i][1];
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (is_named(name, types[i].name))
            return &types[i];
    return NULL;
}

static float half_from(uint64_t bits)
{
    unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? fraction ? NAN : INFINITY
                 : exponent     ? (float)(1024 + fraction) * (float)(1U << exponent) * 0x1p-25F
                                : (float)fraction * 0x1p-24F;
    return bits >> 15 ? -size : size;
}

long double number_at(const struct number_type *type, const uint8_t *bytes)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } number = {cursor_uint(&(struct cursor){bytes, type->size, false}, type->size)};
    unsigned spare = 64 - 8 * (unsigned)type->size;
    if (type->kind == 'u')
        return (long double)number.bits;
    if (type->kind == 'i')
        return (long double)((int64_t)(number.bits << spare) >> spare);
    if (type->kind == 'f' && type->size == 2)
        return half_from(number.bits);
    number.bits <<= type->kind == 'b' ? 16 : 0;
    return type->size == sizeof number.wide ? number.wide : number.narrow;
}
