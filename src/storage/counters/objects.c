#include "storage/counters/objects.h"

#include "base/app/alloc.h"
#include "base/text/digits.h"

#include <stdlib.h>

enum {
    LONGEST_PATH = 16 << 10, /* which also ends a circle of folders in a damaged recording */
};

struct job_file *objects_add(struct io_job *job, const uint64_t fields[OBJECT_WIDTH],
                             struct cursor path)
{
    struct job_file *file = io_job_file_with(job, fields[OBJECT_ID], "", 0);
    if (!file->object)
        file->object = pool_take(&job->pool, OBJECT_FACTS * sizeof *file->object);
    for (size_t i = 0; i < OBJECT_FOLDER; i++)
        file->object[i] = file->object[i] ?: fields[i];
    if (path.left > 0 &&
        (!*file->name || (file->object[OBJECT_FOLDER] && !fields[OBJECT_FOLDER]))) {
        file->name = pool_copy(&job->pool, path.at, path.left);
        file->object[OBJECT_FOLDER] = fields[OBJECT_FOLDER];
    }
    return file;
}

const char *file_label(const struct job_file *file, const struct module *module,
                       struct short_text *scratch)
{
    if (!file->object && !(file->name && *file->name)) {
        stpcpy(put_count(stpcpy(scratch->text, "<unnamed "), file->id), ">");
        return scratch->text;
    }
    if (!file->object || (*file->name && !(module->traits & HAS_OBJECT_ID)))
        return file->name;
    *put_count(stpcpy(put_count(scratch->text, file->object[OBJECT_HIGH]), "."),
               file->object[OBJECT_LOW]) = 0;
    return scratch->text;
}

void objects_complete_paths(struct io_job *job)
{
    for (size_t i = 0; i < job->file_count; i++) {
        struct job_file *file = job->files[i];
        if (!file->object || !file->object[OBJECT_FOLDER])
            continue;
        char *path = xstrdup(file->name);
        for (uint64_t id = file->object[OBJECT_FOLDER]; id && strlen(path) < LONGEST_PATH;) {
            const struct job_file *folder = idmap_get(&job->files_by_id, id);
            bool is_named = folder && folder->object && *folder->name;
            char *longer = xformat("%s/%s",
                                   !is_named                        ? "..."
                                   : strcmp(folder->name, "/") == 0 ? ""
                                                                    : folder->name,
                                   path);
            free(path);
            path = longer;
            id = is_named ? folder->object[OBJECT_FOLDER] : 0;
        }
        file->name = pool_copy(&job->pool, path, strlen(path));
        file->object[OBJECT_FOLDER] = 0;
        free(path);
    }
}
