/* The ways of using a file that lose time, as a table of rules. */
#pragma once

#include "storage/findings/file_profile.h"

/* The calls whose site a rule gives. Those before AT_ANY may be HDF5's doing, and not the
 * program's. */
enum blamed_calls {
    AT_FREQUENT, /* in the rule's direction, by their number; the rest go by their time */
    AT_ONE_WAY,
    AT_TRANSFERS,
    AT_METADATA,
    AT_ANY,
    AT_SYNCS,
    AT_LOCKS,
    AT_FAILURES,
};

struct file_rule {
    const char *id;
    uint64_t modules; /* a bit for each id */
    struct cost (*weigh)(const struct file_profile *profile, enum op_kind way);
    enum op_kind way;
    enum blamed_calls calls;
    uint64_t least_count; /* in a job */
    /* "NOUNs PREDICATE", and then the evidence from the worst file. The caller frees that. */
    const char *noun, *predicate;
    char *(*explain)(const struct file_profile *profile, enum op_kind way);
    const char *advice;
};

enum {
    SOFTWARE_RULE = 28, /* the only one for software */
    FILE_RULE_COUNT,
};

extern const struct file_rule file_rules[FILE_RULE_COUNT];

/* What `weft replay --what-if` takes to try its advice on that file; or NULL. */
const char *what_if_for(const struct file_rule *rule, const struct file_profile *profile);
