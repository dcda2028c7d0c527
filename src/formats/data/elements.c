#include "formats/data/elements.h"

#include <math.h>

void elements_write(const struct elements *elements, size_t count)
{
    uint8_t raw[sizeof elements->tokens];
    datatype_store(elements->type, raw, elements->tokens, count);
    fwrite(raw, elements->type->size, count, elements->raw);
}

bool elements_add_number(struct elements *elements, double number, struct error *error)
{
    const struct datatype *type = elements->type;
    bool fits = type->is_float ? !isfinite(number) || isfinite((float)number)
                               : fabs(number) < 0x1p33 && number == (double)(int64_t)number &&
                                     datatype_holds(type, (int64_t)number);
    if (fits)
        elements_add(elements,
                     type->is_float ? token_of((float)number) : (uint32_t)(int64_t)number);
    return fits || fail(error, "%.17g does not fit the datatype %s", number, type->name);
}
