/* Adds files up by module, container and the start of their names. Zeroed is empty. */
#pragma once

#include "storage/read/file_sums.h"

struct file_groups {
    struct file_sums **items; /* whose `life_count` counts the files */
    size_t count;
    struct idmap by_key;
    struct pool pool;
};

void file_groups_add(struct file_groups *groups, const struct file_sums *file, size_t name_length);
void file_groups_free(struct file_groups *groups);
