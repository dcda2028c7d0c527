#include "io/job.h"

#include "base/alloc.h"

#include <stdlib.h>

struct job_file *io_job_file_with(struct io_job *job, uint64_t id, const char *name, size_t length)
{
    struct job_file *file = idmap_get(&job->files_by_id, id);
    if (!file) {
        file = pool_take(&job->pool, sizeof *file);
        *file = (struct job_file){.id = id, .name = "", .position = (uint32_t)job->file_count};
        *APPEND(job->files, job->file_count) = file;
        require_memory(idmap_put(&job->files_by_id, id, file));
    }
    if (!*file->name && length > 0)
        file->name = pool_copy(&job->pool, name, length);
    return file;
}

const struct mount *io_job_mount_of(const struct io_job *job, const char *name)
{
    static const struct mount unknown = {"UNKNOWN", "UNKNOWN"};
    const struct mount *best = &unknown;
    size_t best_length = 0;
    for (size_t i = 0; i < job->mount_count; i++) {
        const char *path = job->mounts[i].path;
        size_t length = strlen(path);
        /* Of two mounts on one folder, the later hides the earlier. */
        if (length > 0 && length >= best_length && strncmp(name, path, length) == 0 &&
            (path[length - 1] == '/' || name[length] == '/' || !name[length])) {
            best = &job->mounts[i];
            best_length = length;
        }
    }
    return best;
}

static void group_by_file(struct entries *entries, size_t file_count)
{
    size_t in_order = 1;
    while (in_order < entries->count &&
           entries->items[in_order - 1].file->position <= entries->items[in_order].file->position)
        in_order++;
    if (in_order == entries->count)
        return;
    size_t *starts = xcalloc(file_count + 1, sizeof *starts);
    struct entry *grouped = xcalloc(entries->count, sizeof *grouped);
    for (size_t i = 0; i < entries->count; i++)
        starts[entries->items[i].file->position + 1]++;
    for (size_t i = 1; i < file_count; i++)
        starts[i] += starts[i - 1];
    for (size_t i = 0; i < entries->count; i++)
        grouped[starts[entries->items[i].file->position]++] = entries->items[i];
    free(entries->items);
    free(starts);
    entries->items = grouped;
}

void io_job_group_entries(struct io_job *job)
{
    for (size_t id = 0; id < MODULE_COUNT; id++)
        if (job->entries[id].count > 0)
            group_by_file(&job->entries[id], job->file_count);
}

void io_job_free(struct io_job *job)
{
    for (size_t id = 0; id < MODULE_COUNT; id++)
        free(job->entries[id].items);
    free(job->mounts);
    free(job->files);
    free(job->heat_maps);
    messages_free(&job->gaps);
    messages_free(&job->left_out);
    idmap_free(&job->files_by_id);
    pool_free(&job->pool);
}
