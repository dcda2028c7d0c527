/* The storage APIs that this probe has wrappers for. The linker numbers those that are not fixed.
 */
#pragma once

#include "base/macros.h"
#include "storage/record/api.h"

#define DEFINE_API(variable, name, layer, counters)                                                \
    static const struct api variable __attribute__((section("weft_apis"), used, aligned(8))) = {   \
        name, layer, counters, COUNT_OF(counters)}

/* Weak, since there may be none. */
extern const struct api __start_weft_apis[] __attribute__((weak, visibility("hidden")));

static inline enum io_api api_number(const struct api *api)
{
    return FIXED_APIS + ((uintptr_t)api - (uintptr_t)__start_weft_apis) / sizeof *api;
}

static inline const struct api *api_with_number(enum io_api number)
{
    return number < FIXED_APIS ? &fixed_apis[number] : &__start_weft_apis[number - FIXED_APIS];
}
