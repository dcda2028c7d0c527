/* From DOT text to a kernel, by way of Graphviz's cgraph. */
#pragma once

#include "sim/kernel/kernel.h"

/* Gives a finished kernel with no name. Meant for a process that ends next: it frees nothing, and
 * leaves cgraph's parser in any state. */
bool dot_graph_parse(char *text, size_t size, struct kernel *kernel, struct error *error);
