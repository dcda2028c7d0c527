/* Allocations that are freed together, for code that must outlive a lack of memory. That sets
 * `failed` for good, so a caller may allocate several things and check once. Zeroed is empty. */
#pragma once

#include "base/error.h"

#include <stddef.h>

struct holdings {
    struct holding *latest;
    bool failed;
};

/* Zeroed; or NULL. */
void *hold(struct holdings *holdings, size_t count, size_t size);
/* "" for lack of memory. */
__attribute__((returns_nonnull)) PRINTF_LIKE(2) const
    char *hold_text(struct holdings *holdings, const char *format, ...);
void holdings_free(struct holdings *holdings);

/* Gives `pointer` room for `count` of what it points to. */
#define HOLD(holdings, pointer, count) ((pointer) = hold(holdings, count, sizeof *(pointer)))

static inline bool holdings_check(const struct holdings *holdings, struct error *error)
{
    return !holdings->failed || fail(error, "out of memory");
}
