/* A module is a table of counters: one of Darshan's, or one that a recording has declared. */
#pragma once

#include "storage/record/counter.h"

#include <stddef.h>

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
    DARSHAN_MODULES,
    MAX_MODULES = 32, /* the declared ones come after Darshan's */
};

enum {
    LONGEST_MODULE_NAME = 23,
    LONGEST_DECLARED_COUNTER = 63,
    SHARED_RANK = -1,
};

enum module_trait {
    HAS_SUMS = 1 << 0,      /* its records say how much a file was used */
    HAS_TOTALS = 1 << 1,    /* they can be added up by the rules */
    HAS_CONTAINER = 1 << 2, /* its counters are followed by the words below */
    HAS_OBJECT_ID = 1 << 3,
    IS_FORMAT = 1 << 4,      /* see FIRST_FORMAT_API */
    IS_OF_DATASETS = 1 << 5, /* its records are of parts of files */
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
