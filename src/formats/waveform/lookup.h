/* Finds what a user names by a path, or by enough of its end, in any letter case. */
#pragma once

#include "formats/waveform/hierarchy.h"

bool find_scope(struct hierarchy *hierarchy, const char *text, uint32_t *scope,
                struct error *error);
/* It may have "[3]" or "[7:0]" after it. */
bool find_field(struct hierarchy *hierarchy, const char *text, struct field *field,
                struct error *error);
/* One bit, perhaps with "!" before it; or "1". */
bool find_tap(struct hierarchy *hierarchy, const char *text, struct tap *tap, struct error *error);
