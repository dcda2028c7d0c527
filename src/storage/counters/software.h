#pragma once

#include <stdbool.h>

/* Whether a path is that of a module, a library, a folder of them or a runtime's own file, and so
 * holds no data. */
bool is_software(const char *path);
