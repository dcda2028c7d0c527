/* Reads a kernel from a DOT file, in the dialect of docs/kernels.md. */
#pragma once

#include "sim/kernel/kernel.h"

/* The kernel is named after the file. Errors name the file and the node or line. Free the kernel
 * whether this fails or not. Forks, so it is for weft's own programs only. */
bool dot_read(const char *path, struct kernel *kernel, struct error *error);
