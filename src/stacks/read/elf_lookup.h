/* Finds the functions and lines at addresses in a module, from its file on this machine. */
#pragma once

#include "base/app/pool.h"
#include "stacks/read/code_place.h"

/* The places are of one module, in the order of their addresses. They are left alone unless the
 * file is still that module. Lines are only looked for in the user's own. */
void elf_look_up(struct code_place *const places[], size_t count, struct pool *pool);
