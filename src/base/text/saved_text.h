/* Undoes what editors and word processors do to a text. */
#pragma once

#include "base/containers/bytes.h"

/* Leaves UTF-8 with plain line ends, spaces and quotes, the same line numbers, and a NUL after it.
 */
bool saved_text_clean(struct bytes *text, struct error *error);
