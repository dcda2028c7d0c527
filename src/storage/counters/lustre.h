/* A file's Lustre layout, as a record of MODULE_LUSTRE: two counts, the components, and then the
 * storage targets of each in turn. */
#pragma once

#include "storage/counters/record.h"
#include "storage/record/lustre_attribute.h"

void lustre_each_counter(const struct record *record, counter_taker *take, void *context);
/* Of the component that holds this byte; 0 if none does. */
uint64_t lustre_stripes_at(const union counter_value layout[], uint64_t offset);
/* -1 unless the whole file lies on one. */
int64_t lustre_only_target(const union counter_value layout[]);
/* The targets that hold a range of the file, each component's at most once. */
void lustre_each_target(const union counter_value layout[], int64_t offset, int64_t length,
                        void (*take)(int64_t target, void *context), void *context);
