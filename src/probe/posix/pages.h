/* Asks the kernel about the pages of a mapping. That takes time for each page, so it is done only
 * for as long as it has taken under a fiftieth of the run. errno is left alone. */
#pragma once

#include "base/range.h"

/* The bytes that are in this process's page tables. That is more than it touched, since a fault
 * also maps the neighbours that are in the cache. */
bool pages_count_mapped_in(struct range memory, uint64_t *bytes);
/* The bytes that are in the cache. Of another user's read-only file the kernel says that all are.
 */
bool pages_count_cached(struct range memory, uint64_t *bytes);
