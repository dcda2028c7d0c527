#include "sim/kernel/datatype.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "tokens are copied as they are");

static const struct datatype datatypes[] = {
    {"int", "int32", "int*", 4, .is_signed = true},
    {"uint", "uint32", "uint*", 4, .is_signed = false},
    {"float", "float32", "float*", 4, .is_float = true},
    {"int16", "short", "int16_t*", 2, .is_signed = true},
    {"uint16", "ushort", "uint16_t*", 2, .is_signed = false},
    {"int8", "char", "int8_t*", 1, .is_signed = true},
    {"uint8", "uchar", "uint8_t*", 1, .is_signed = false},
    {0},
};

const struct datatype *datatype_find(const char *name)
{
    for (const struct datatype *type = datatypes; type->name; type++)
        if (strcasecmp(name, type->name) == 0 || strcasecmp(name, type->alias) == 0)
            return type;
    return NULL;
}

void datatype_load(const struct datatype *type, const uint8_t *memory, uint32_t *tokens,
                   size_t count)
{
    /* Flipping the sign bit and then subtracting it extends the sign. */
    uint32_t sign = (uint32_t)type->is_signed << (8 * type->size - 1);
    if (type->size == 1)
        for (size_t i = 0; i < count; i++)
            tokens[i] = (memory[i] ^ sign) - sign;
    else if (type->size == 2)
        for (size_t i = 0; i < count; i++)
            tokens[i] = ((memory[2 * i] | (uint32_t)memory[2 * i + 1] << 8) ^ sign) - sign;
    else
        memcpy(tokens, memory, count * sizeof *tokens);
}

void datatype_store(const struct datatype *type, uint8_t *memory, const uint32_t *tokens,
                    size_t count)
{
    if (type->size == 1)
        for (size_t i = 0; i < count; i++)
            memory[i] = (uint8_t)tokens[i];
    else if (type->size == 2)
        for (size_t i = 0; i < count; i++)
            memcpy(memory + 2 * i, &tokens[i], 2);
    else
        memcpy(memory, tokens, count * sizeof *tokens);
}

static bool parse_float(const char *text, uint32_t *token, struct error *error)
{
    char *end;
    errno = 0;
    float value = strtof(text, &end);
    if (end == text || *end)
        return fail(error, "\"%s\" is not a number", text);
    *token = token_of(value);
    return errno != ERANGE || !isinf(value) || fail(error, "%s is too large for a float", text);
}

bool datatype_parse(const struct datatype *type, const char *text, uint32_t *token,
                    struct error *error)
{
    if (type->is_float)
        return parse_float(text, token, error);
    char *end;
    long long value = strtoll(text, &end, strpbrk(text, "xX") ? 16 : 10);
    if (end == text || *end)
        return fail(error, "\"%s\" is not an integer (a fraction needs datatype=float)", text);
    *token = (uint32_t)value;
    return datatype_holds(type, value) ||
           fail(error, "%s does not fit the datatype %s", text, type->name);
}
