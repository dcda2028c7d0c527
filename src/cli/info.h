/* The two forms of `weft info`. */
#pragma once

#include "cli/input.h"

void info_print_text(struct input *input);
void info_print_json(struct input *input);

/* Their parts on storage. */
void info_print_storage_text(struct input *input);
void info_print_storage_json(const struct input *input);
