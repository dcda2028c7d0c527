/* A counter's rule says both how it comes from a tally and how the counters of several records
 * are added up. */
#pragma once

#include "storage/record/rank_comparison.h"

enum {
    MAX_COUNTERS = 140,
    COMMON_VALUES = 4,
};

/* The values are part of the file format. */
enum counter_rule {
    RULE_SUM = 0,
    RULE_CALLS,   /* `field` is their kind */
    RULE_VARIANT, /* likewise, where several counters share the calls of that kind */
    RULE_OPENS,   /* with the calls that give a descriptor for an open file */
    RULE_MAX,
    RULE_LAST,
    RULE_ID,     /* the same, for the record id of another file */
    RULE_OBJECT, /* `field` is an object_field */
    RULE_OBJECT_TYPE,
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
    /* For these two, `field` is as in storage/record/access.h. */
    RULE_FORM, /* the calls of that access_form */
    RULE_DATASET,
    RULE_UNKNOWN, /* never stored: stands for a rule that a later version has added */

    /* The rest are real numbers. Times are in seconds, and moments count from the job's start. */
    RULE_START = 64,
    RULE_END,
    RULE_TIME,
    RULE_MAX_TIME,
    RULE_RANK_TIME,
    RULE_TIME_VARIANCE,
    RULE_BYTES_VARIANCE,
};

struct counter {
    const char *name;
    uint8_t rule, field;
};

static inline bool is_real(const struct counter *counter)
{
    return counter->rule >= RULE_START;
}
