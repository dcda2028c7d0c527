/* Where the values that crossed the channels differ between two traces. */
#pragma once

#include "fabric/analysis/survey.h"

/* The first difference in what the channels of two sets of invocations carried, whenever they did.
 */
struct token_changes {
    uint64_t compared, with_values, different; /* channels */
    struct messages texts;                     /* the earliest first */
};

/* Where values are not known, the tokens are only counted; with `needs_values`, not even that. */
void token_changes_find(struct token_changes *changes, const struct fabric_survey *const surveys[2],
                        bool needs_values);
