/* A list of sentences for the user. Only the first ones are kept, and the rest counted. Zeroed is
 * empty. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum {
    MESSAGES_KEPT = 20,
};

struct messages {
    char **texts;
    size_t kept, count;
    bool keeps_all; /* for a list that is itself the result, and has no repeats */
};

/* A sentence that is already in the list is not added again. */
PRINTF_LIKE(2) void messages_add(struct messages *messages, const char *format, ...);
void messages_add_all(struct messages *messages, const struct messages *more);
/* What to show: the sentences that were kept, then one more if others were not. */
size_t messages_shown(const struct messages *messages);
const char *messages_at(const struct messages *messages, size_t position);
void messages_free(struct messages *messages);
