/* The probe's side of the books: see storage/record/books.h. All of this is safe anywhere, and
 * leaves errno alone. */
#pragma once

#include "storage/record/books.h"

/* `amount` may have wrapped around, to subtract. */
void meter_add(enum meter meter, uint64_t amount);

/* For a call that the kernel counts, and that gave this result. */
static inline long meter_seen(enum op_kind way, long result)
{
    if (result > 0)
        meter_add(METER_SEEN + way, (uint64_t)result);
    return result;
}

/* Adds to the stream's meters what was metered while there was none. */
void meters_settle(void);
