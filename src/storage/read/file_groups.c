#include "storage/read/file_groups.h"

#include "base/app/alloc.h"
#include "storage/record/record_id.h"

#include <stdlib.h>

void file_groups_add(struct file_groups *groups, const struct file_sums *file, size_t name_length)
{
    size_t container_length = strlen(file->container);
    uint64_t key = record_id_of(file->name, name_length) +
                   31 * record_id_of(file->container, container_length) + file->module->id;
    struct file_sums *group = idmap_get(&groups->by_key, key);
    if (!group) {
        group = *APPEND(groups->items, groups->count) = pool_take(&groups->pool, sizeof *group);
        *group = (struct file_sums){
            file->module, pool_copy(&groups->pool, file->name, name_length),
            .container = pool_copy(&groups->pool, file->container, container_length)};
        require_memory(idmap_put(&groups->by_key, key, group));
    }
    group->life_count += was_found(&file->sums);
    sums_add(&group->sums, &file->sums);
}

void file_groups_free(struct file_groups *groups)
{
    free(groups->items);
    idmap_free(&groups->by_key);
    pool_free(&groups->pool);
}
