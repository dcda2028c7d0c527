/* Tells files apart by their content, and opens them as one recording and a list of
 * logs. */
#pragma once

#include "input/state.h"

bool input_open_files(struct input *input, const struct input_options *options, char *const paths[],
                      enum scan_depth depth, struct error *error);

/* A path to `imports`, which also holds in a child. */
struct short_text input_share_imports(const struct input *input);
