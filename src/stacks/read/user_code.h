/* Tells the user's own code from libraries, by where it lies and what it is called. */
#pragma once

#include "stacks/read/code_place.h"

bool is_in_library_module(const struct code_place *place);
bool is_users_line(const struct code_place *place, const struct source_line *line);
