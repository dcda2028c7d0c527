/* The storage APIs that this probe has wrappers for. The linker numbers those that are not fixed.
 */
#pragma once

#include "base/macros.h"
#include "storage/record/api.h"

#define DEFINE_API_IN(table, variable, ...)                                                        \
    static const struct api variable                                                               \
        __attribute__((section(table), used, aligned(8))) = {__VA_ARGS__}

#define DEFINE_API(variable, name, layer, counters)                                                \
    DEFINE_API_IN("weft_apis", variable, name, layer, counters, COUNT_OF(counters))
/* For a file format, with counters of its own or with those of Darshan's module of that name. */
#define DEFINE_FORMAT(variable, name, layer, counters)                                             \
    DEFINE_API_IN("weft_formats", variable, name, layer, counters, COUNT_OF(counters))
#define DEFINE_DARSHAN_FORMAT(variable, name, layer)                                               \
    DEFINE_API_IN("weft_formats", variable, name, layer, NULL, 0)

/* The first is weak, since there may be none. */
extern const struct api __start_weft_apis[] __attribute__((weak, visibility("hidden")));
extern const struct api __start_weft_formats[] __attribute__((visibility("hidden")));

static inline enum io_api api_number(const struct api *api)
{
    return FIXED_APIS + ((uintptr_t)api - (uintptr_t)__start_weft_apis) / sizeof *api;
}

static inline enum io_api format_number(const struct api *api)
{
    return FIRST_FORMAT_API + ((uintptr_t)api - (uintptr_t)__start_weft_formats) / sizeof *api;
}

static inline const struct api *api_with_number(enum io_api number)
{
    return number < FIXED_APIS     ? &fixed_apis[number]
           : is_format_api(number) ? &__start_weft_formats[number - FIRST_FORMAT_API]
                                   : &__start_weft_apis[number - FIXED_APIS];
}
