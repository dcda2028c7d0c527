/* Darshan's modules, as tables of counters. A counter's rule says both how it comes from a tally
 * and how the counters of several records are added up. */
#pragma once

#include "io/tally.h"

/* As in Darshan's logs of format 3.41. */
enum module_id {
    MODULE_POSIX = 1,
    MODULE_STDIO = 9,
    MODULE_COUNT = 18,
};

enum {
    MAX_COUNTERS = 140,
    COMMON_VALUES = 4,
    SHARED_RANK = -1,
};

enum counter_rule {
    RULE_SUM,
    RULE_OPENS, /* with the calls that give a descriptor for an open file */
    RULE_MAX,
    RULE_LAST,
    RULE_MEMORY_ALIGNMENT,
    RULE_FILE_ALIGNMENT,
    RULE_SIZE_OF_MAX_TIME,
    /* For these four, `field` is the place among the commonest. The counts follow their values. */
    RULE_COMMON_STRIDE,
    RULE_COMMON_STRIDE_COUNT,
    RULE_COMMON_SIZE,
    RULE_COMMON_SIZE_COUNT,
    /* For those on ranks, `field` is a rank_end. */
    RULE_RANK,
    RULE_RANK_BYTES,

    /* The rest are real numbers. Times are in seconds, and moments count from the job's start. */
    RULE_START,
    RULE_END,
    RULE_TIME,
    RULE_MAX_TIME,
    RULE_RANK_TIME,
    RULE_TIME_VARIANCE,
    RULE_BYTES_VARIANCE,
};

enum rank_end {
    FASTEST,
    SLOWEST,
    RANK_ENDS,
};

struct counter {
    const char *name;
    uint8_t rule, field;
};

struct module {
    enum module_id id;
    const char *name;
    const struct counter *counters;
    size_t count;
};

union counter_value {
    int64_t integer;
    double real;
};

static inline bool is_real(const struct counter *counter)
{
    return counter->rule >= RULE_START;
}

/* NULL for an id that has no table. */
const struct module *module_with_id(unsigned id);
/* In the order of their ids: NULL gives the first, and comes after the last. */
const struct module *module_after(const struct module *module);
const struct module *module_of_api(enum io_api api);
/* The position of the first counter with this rule and field, or -1. */
int module_find(const struct module *module, enum counter_rule rule, unsigned field);
