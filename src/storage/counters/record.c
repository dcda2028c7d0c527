#include "storage/counters/record.h"

#include "base/text/digits.h"

void each_numbered_counter(const char *prefix, const union counter_value values[], size_t count,
                           counter_taker *take, void *context)
{
    char name[LONGEST_COUNTER_NAME], *number = stpcpy(name, prefix);
    for (size_t i = 0; i < count; i++) {
        *put_count(number, i) = 0;
        take(&(struct counter_row){name, SHOWN_INTEGER, values[i], NULL}, context);
    }
}
