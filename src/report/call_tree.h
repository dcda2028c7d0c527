/* The stacks of all jobs as one tree, for the flame graph. Its leaves are kinds of calls. Zeroed is
 * empty. */
#pragma once

#include "report/names.h"
#include "storage/counters/job.h"

struct call_tree {
    struct call_node **nodes; /* each comes after its parent */
    size_t count;
    uint64_t time, bytes;
    bool has_estimates;
    struct idmap by_key;
    struct names names;
    struct pool pool;
};

/* Returns whether the job has any stacks. */
bool call_tree_add_job(struct call_tree *tree, struct io_job *job);
void call_tree_write(struct call_tree *tree, const char *key);
void call_tree_free(struct call_tree *tree);
