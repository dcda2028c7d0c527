/* A file's Lustre layout, as a record of MODULE_LUSTRE: two counts, the components, and then the
 * storage targets of each in turn. */
#pragma once

#include "io/counter_rows.h"

enum lustre_word {
    LUSTRE_COMPONENT_COUNT,
    LUSTRE_TARGET_COUNT,
    LUSTRE_COMPONENTS,
};

enum component_word {
    COMPONENT_STRIPE_SIZE,
    COMPONENT_STRIPE_COUNT,
    COMPONENT_PATTERN,
    COMPONENT_FLAGS,
    COMPONENT_START,
    COMPONENT_END, /* -1 for the end of the file */
    COMPONENT_MIRROR,
    COMPONENT_POOL, /* 16 bytes of text */
    COMPONENT_WORDS = COMPONENT_POOL + 2,
};

void lustre_each_counter(const struct record *record, counter_taker *take, void *context);
/* Of the component that holds this byte; 0 if none does. */
uint64_t lustre_stripes_at(const union counter_value layout[], uint64_t offset);
/* -1 unless the whole file lies on one. */
int64_t lustre_only_target(const union counter_value layout[]);
/* The targets that hold a range of the file, each component's at most once. */
void lustre_each_target(const union counter_value layout[], int64_t offset, int64_t length,
                        void (*take)(int64_t target, void *context), void *context);
