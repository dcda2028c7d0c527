/* Darshan's modules, as tables of counters. A counter's rule says both how it comes from a tally
 * and how the counters of several records are added up. */
#pragma once

#include "storage/record/rank_comparison.h"
#include "storage/record/tally.h"

/* As in Darshan's logs of format 3.41. */
enum module_id {
    MODULE_POSIX = 1,
    MODULE_MPIIO = 2,
    MODULE_H5F = 3,
    MODULE_H5D = 4,
    MODULE_PNETCDF_FILE = 5,
    MODULE_PNETCDF_VAR = 6,
    MODULE_BGQ = 7,
    MODULE_LUSTRE = 8,
    MODULE_STDIO = 9,
    MODULE_DXT_POSIX = 10,
    MODULE_DXT_MPIIO = 11,
    MODULE_MDHIM = 12,
    MODULE_APXC = 13,
    MODULE_APMPI = 14,
    MODULE_HEATMAP = 15,
    MODULE_DFS = 16,
    MODULE_DAOS = 17,
    MODULE_COUNT,
};

enum {
    MAX_COUNTERS = 140,
    COMMON_VALUES = 4,
    SHARED_RANK = -1,
};

enum counter_rule {
    RULE_SUM,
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

    /* The rest are real numbers. Times are in seconds, and moments count from the job's start. */
    RULE_START,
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

enum module_trait {
    HAS_SUMS = 1 << 0,      /* its records say how much a file was used */
    HAS_TOTALS = 1 << 1,    /* they can be added up by the rules */
    HAS_CONTAINER = 1 << 2, /* its counters are followed by the words below */
    HAS_OBJECT_ID = 1 << 3,
};

enum {
    UUID_WORDS = 2,
    CONTAINER_WORDS = 2 * UUID_WORDS, /* the pool's UUID and the container's */
    OBJECT_ID_WORDS = 2,              /* high, then low */
};

struct module {
    enum module_id id;
    unsigned traits;
    const char *name;
    const struct counter *counters; /* with some modules, a record has others too */
    size_t count;
};

union counter_value {
    int64_t integer;
    uint64_t id;
    double real;
};

static inline size_t module_fixed_words(const struct module *module)
{
    return module->count + (module->traits & HAS_CONTAINER ? CONTAINER_WORDS : 0) +
           (module->traits & HAS_OBJECT_ID ? OBJECT_ID_WORDS : 0);
}

static inline bool is_real(const struct counter *counter)
{
    return counter->rule >= RULE_START;
}

/* NULL for an id that has no records. */
const struct module *module_with_id(unsigned id);
/* In the order of their ids: NULL gives the first, and comes after the last. */
const struct module *module_after(const struct module *module);
/* As in "heatmap:MPIIO" and "X_MPIIO". */
const char *module_trace_name(const struct module *module);
const struct module *module_of_api(enum io_api api);
/* The position of the first counter with this rule and field, or -1. */
int module_find(const struct module *module, enum counter_rule rule, unsigned field);
