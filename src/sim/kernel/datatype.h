/* A token is 32 bits: an integer or a float. A datatype says how it is kept in memory. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct datatype {
    const char *name, *alias, *pointer_name;
    unsigned size;
    bool is_signed, is_float;
};

/* Letter case is ignored. NULL if there is none of that name. */
const struct datatype *datatype_find(const char *name);

/* Memory is little-endian and need not be aligned. Narrow integers are extended when loaded and cut
 * when stored. */
void datatype_load(const struct datatype *type, const uint8_t *memory, uint32_t *tokens,
                   size_t count);
void datatype_store(const struct datatype *type, uint8_t *memory, const uint32_t *tokens,
                    size_t count);

/* A plain int also takes masks such as 0xffffffff. */
static inline bool datatype_holds(const struct datatype *type, int64_t value)
{
    int64_t values = 1LL << (8 * type->size), lowest = type->is_signed ? -values / 2 : 0;
    return value >= lowest && value < (type->size == 4 ? values : lowest + values);
}

/* Reads a number that the type can hold. */
bool datatype_parse(const struct datatype *type, const char *text, uint32_t *token,
                    struct error *error);

static inline float float_of(uint32_t token)
{
    float value;
    memcpy(&value, &token, sizeof value);
    return value;
}

static inline uint32_t token_of(float value)
{
    uint32_t token;
    memcpy(&token, &value, sizeof token);
    return token;
}
