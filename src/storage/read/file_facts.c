#include "storage/read/file_facts.h"

#include "base/app/alloc.h"
#include "storage/record/record_id.h"
#include "storage/record/tally.h"

#include <stdlib.h>

enum {
    MOST_RENAMES = 64, /* that one file is followed through */
};

struct rename {
    uint64_t source_id, time;
    const char *target;
};

struct renames {
    struct rename *items; /* by source, then time */
    size_t count;
};

/* Inodes are alike on different file systems, but hardly together with the microsecond of birth.
 * Where that is not known, the top folder of the real path must do. */
void file_facts_take_identity(struct job_file *file, const struct captured_stream *stream,
                              const uint64_t fields[NAME_WIDTH])
{
    const char *place = capture_symbol(stream, fields[NAME_VOLUME]);
    if (!fields[NAME_INODE])
        return;
    file->place = place && *place == '/' ? place : file->place;
    uint64_t system = fields[NAME_BIRTH] || !file->place
                          ? fields[NAME_BIRTH]
                          : record_id_of(file->place, strcspn(file->place + 1, "/"));
    uint64_t key = (fields[NAME_INODE] * 0x9e3779b97f4a7c15 ^ system * 0xc2b2ae3d27d4eb4f) ?: 1;
    file->is_reused |= file->inode_key && file->inode_key != key;
    file->inode_key = file->is_reused ? 0 : key;
}

static int compare_renames(const void *left, const void *right)
{
    const struct rename *a = left, *b = right;
    return a->source_id != b->source_id
               ? (a->source_id > b->source_id) - (a->source_id < b->source_id)
               : (a->time > b->time) - (a->time < b->time);
}

static const struct rename *first_rename_after(const struct renames *renames, const char *name,
                                               size_t length, uint64_t time)
{
    struct rename wanted = {record_id_of(name, length), .time = time};
    size_t low = 0, high = renames->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_renames(&renames->items[middle], &wanted) > 0)
            high = middle;
        else
            low = middle + 1;
    }
    return low < renames->count && renames->items[low].source_id == wanted.source_id
               ? &renames->items[low]
               : NULL;
}

/* A file also moves with any folder above it. */
static const char *follow_renames(struct io_job *job, const struct renames *renames,
                                  const char *name, uint64_t time)
{
    for (size_t step = 0; step < MOST_RENAMES && *name == '/'; step++) {
        const struct rename *first = NULL;
        const char *rest = "";
        for (const char *end = name; *end;) {
            end = strchrnul(end + 1, '/');
            const struct rename *next =
                first_rename_after(renames, name, (size_t)(end - name), time);
            if (next && (!first || next->time < first->time))
                first = next, rest = end;
        }
        if (!first)
            break;
        char *moved = pool_take(&job->pool, strlen(first->target) + strlen(rest) + 1);
        stpcpy(stpcpy(moved, first->target), rest);
        name = moved;
        time = first->time;
    }
    return name;
}

/* A name may have stood for several files. The one that was opened last counts. */
static void give_last_names(struct io_job *job, struct renames *renames)
{
    uint64_t *opened = xcalloc(job->file_count, sizeof *opened);
    for (size_t id = 0; id < MAX_MODULES; id++) {
        const struct entries *entries = &job->entries[id];
        for (size_t i = 0; entries->are_tallies && i < entries->count; i++) {
            const struct entry *entry = &entries->items[i];
            struct tally tally;
            tally_clear(&tally);
            tally_add(&tally, cursor_over(entry->data, entry->size), (uint64_t)entry->shift, false);
            opened[entry->file->position] =
                max_u64(opened[entry->file->position], tally.fields[TALLY_LAST_END + OP_OPEN]);
        }
    }
    qsort(renames->items, renames->count, sizeof *renames->items, compare_renames);
    for (size_t i = 0; i < job->file_count; i++) {
        const char *name = job->files[i]->name;
        const char *last = name && opened[i] ? follow_renames(job, renames, name, opened[i]) : NULL;
        job->files[i]->last_name = last && strcmp(last, name) != 0 ? last : NULL;
        const struct rename *first =
            last ? first_rename_after(renames, name, strlen(name), 0) : NULL;
        if (first && first->time < opened[i])
            job->files[i]->inode_key = 0;
    }
    free(opened);
}

static void take_fact(struct io_job *job, struct captured_stream *stream, struct file_fact fact,
                      struct renames *renames)
{
    const struct job_file *file = *capture_file_slot(job, stream, fact.fields[NAME_NUMBER]);
    if (file && fact.fields[NAME_KIND] == NAMES_HINT) {
        struct hint *hint = APPEND(job->hints, job->hint_count);
        hint->file = file;
        hint->key = cursor_text(&fact.tail);
        hint->given = cursor_text(&fact.tail);
        hint->used = cursor_text(&fact.tail);
        return;
    }
    const struct job_file *target = *capture_file_slot(job, stream, fact.fields[RENAME_TARGET]);
    if (file && target && target->name)
        *APPEND(renames->items, renames->count) = (struct rename){
            file->id, fact.fields[RENAME_TIME] + (uint64_t)stream->shift, target->name};
}

void file_facts_resolve(struct io_job *job)
{
    struct renames renames = {0};
    for (size_t i = 0; i < job->capture->stream_count; i++) {
        struct captured_stream *stream = &job->capture->streams[i];
        for (size_t k = 0; k < stream->fact_count; k++)
            take_fact(job, stream, stream->facts[k], &renames);
    }
    if (renames.count)
        give_last_names(job, &renames);
    free(renames.items);
}
