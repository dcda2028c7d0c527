/* The two forms of `weft info`. */
#pragma once

#include "cli/input.h"

void info_print_text(const struct input *input);
void info_print_json(const struct input *input);
