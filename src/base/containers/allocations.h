/* Allocations that are freed together, for code that must outlive a lack of memory. That sets
 * `failed` for good, so a caller may allocate several things and check once. Zeroed is empty. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct allocations {
    struct allocation_link *latest;
    bool failed;
};

/* Zeroed; or NULL. */
void *allocate(struct allocations *allocations, size_t count, size_t size);
/* "" for lack of memory. */
__attribute__((returns_nonnull)) PRINTF_LIKE(2) const
    char *allocate_text(struct allocations *allocations, const char *format, ...);
void allocations_free(struct allocations *allocations);

/* Gives `pointer` room for `count` of what it points to. */
#define ALLOCATE(allocations, pointer, count)                                                      \
    ((pointer) = allocate(allocations, count, sizeof *(pointer)))

static inline bool allocations_check(const struct allocations *allocations, struct error *error)
{
    return !allocations->failed || fail(error, "out of memory");
}
