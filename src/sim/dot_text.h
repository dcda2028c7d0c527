/* Undoes what editors and word processors do to a text, which cgraph would misread. */
#pragma once

#include "base/bytes.h"

/* Leaves UTF-8 with plain line ends, spaces and quotes, and the same line numbers. */
bool dot_text_clean(struct bytes *text, struct error *error);
