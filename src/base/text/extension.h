#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

/* Such as ".txt", in any letter case. */
static inline bool has_extension(const char *path, const char *extension)
{
    return strcasecmp(strrchr(path, '.') ?: "", extension) == 0;
}
