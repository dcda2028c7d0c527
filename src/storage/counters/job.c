#include "storage/counters/job.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"

#include <stdlib.h>

uint64_t io_job_duration(const struct io_job *job)
{
    return job->capture ? job->end_date - job->start_date : nanoseconds_in(job->run_time);
}

struct job_file *io_job_file_with(struct io_job *job, uint64_t id, const char *name, size_t length)
{
    struct job_file *file = idmap_get(&job->files_by_id, id);
    if (!file) {
        file = pool_take(&job->pool, sizeof *file);
        *file = (struct job_file){.id = id,
                                  .position = (uint32_t)job->file_count,
                                  .is_left_out = job->leaves_out_unnamed};
        *APPEND(job->files, job->file_count) = file;
        require_memory(idmap_put(&job->files_by_id, id, file));
    }
    if (name && (!file->name || !*file->name))
        file->name = pool_copy(&job->pool, name, length);
    return file;
}

struct entry *io_job_add_record(struct io_job *job, enum module_id module, struct job_file *file,
                                int64_t rank, const union counter_value values[], size_t count)
{
    struct entries *entries = &job->entries[module];
    struct entry *entry = APPEND(entries->items, entries->count);
    size_t size = count * sizeof *values;
    *entry = (struct entry){file, memcpy(pool_take(&job->pool, size), values, size),
                            .size = (uint32_t)size, (int32_t)rank};
    return entry;
}

void io_job_add_mount(struct io_job *job, const char *path, const char *type)
{
    struct mount *place = APPEND(job->mounts, job->mount_count);
    for (size_t length = strlen(path); place > job->mounts && strlen(place[-1].path) < length;
         place--)
        *place = place[-1];
    *place = (struct mount){pool_copy(&job->pool, path, strlen(path)),
                            pool_copy(&job->pool, type, strlen(type))};
}

const struct mount *io_job_mount_of(const struct io_job *job, const char *name)
{
    static const struct mount unknown = {"UNKNOWN", "UNKNOWN"};
    for (size_t i = 0; name && i < job->mount_count; i++) {
        const char *path = job->mounts[i].path;
        size_t length = strlen(path);
        if (length > 0 && strncmp(name, path, length) == 0 &&
            (path[length - 1] == '/' || name[length] == '/' || !name[length]))
            return &job->mounts[i];
    }
    return &unknown;
}

const struct mount *io_job_mount_of_file(const struct io_job *job, const struct job_file *file)
{
    return io_job_mount_of(job, file->place && file->name && *file->name == '/' ? file->place
                                                                                : file->name);
}

void io_job_group_by_file(const struct io_job *job, struct entries *entries)
{
    size_t file_count = job->file_count;
    size_t in_order = 1;
    while (in_order < entries->count &&
           entries->items[in_order - 1].file->position <= entries->items[in_order].file->position)
        in_order++;
    if (in_order >= entries->count)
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

void io_job_free(struct io_job *job)
{
    if (job->close)
        job->close(job);
    for (size_t id = 0; id < MAX_MODULES; id++)
        free(job->entries[id].items);
    free(job->mounts);
    free(job->files);
    free(job->metadata);
    free(job->hints);
    for (size_t i = 0; i < job->foreign_module_count; i++)
        bytes_free(&job->foreign_modules[i].content);
    free(job->foreign_modules);
    messages_free(&job->gaps);
    messages_free(&job->left_out);
    idmap_free(&job->files_by_id);
    pool_free(&job->pool);
}
