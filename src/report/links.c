#include "report/links.h"

#include "base/app/alloc.h"
#include "formats/json.h"
#include "storage/read/captured.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

enum {
    MOST_USES = 30000,
};

/* Of one file by one process; or by one rank, or all, where no more is known. */
struct use {
    uint64_t place, job;
    int64_t rank;
    uint64_t pid, time, calls, bytes[DIRECTIONS];
};

struct blamed_rows {
    struct idmap unmatched; /* by blame_key */
    struct idmap rows;      /* by their places */
    const struct file_row *worst;
};

struct linking {
    struct links *links;
    struct file_table *table;
    const struct io_job *job;
    size_t number;
};

void links_begin(struct links *links, const struct io_findings *findings)
{
    *links = (struct links){{MOST_USES, .free_item = free},
                            findings,
                            xcalloc(findings->count, sizeof *links->evidence)};
    for (size_t i = 0; i < findings->count; i++)
        for (size_t k = 0; k < findings->cases[i].file_count; k++)
            require_memory(
                idmap_put(&links->evidence[i].unmatched, findings->cases[i].files[k], links));
}

static void match_findings(const struct linking *work, struct file_row *row,
                           const struct job_file *file)
{
    const struct io_findings *findings = work->links->findings;
    uint64_t key = blame_key(work->number, row->file.module, file);
    for (size_t i = 0; i < findings->count; i++) {
        struct blamed_rows *evidence = &work->links->evidence[i];
        evidence->worst = key == findings->cases[i].worst_file ? row : evidence->worst;
        if (!idmap_get(&evidence->unmatched, key))
            continue;
        idmap_remove(&evidence->unmatched, key);
        require_memory(idmap_put(&evidence->rows, row->place, row));
    }
}

static void add_use(const struct linking *work, const struct file_row *row, int64_t rank,
                    uint64_t pid, const struct sums *sums)
{
    const uint64_t *of = sums->of;
    if (!top_k_wants(&work->links->uses, of[SUM_TIME]))
        return;
    struct use *use = xcalloc(1, sizeof *use);
    *use = (struct use){row->place,
                        work->number,
                        rank,
                        pid,
                        of[SUM_TIME],
                        of[SUM_CALLS],
                        {of[SUM_BYTES + OP_READ], of[SUM_BYTES + OP_WRITE]}};
    top_k_add(&work->links->uses, of[SUM_TIME], use);
}

static void link_record(const struct record *record, void *context)
{
    const struct linking *work = context;
    struct file_row *row = row_of_record(work->table, work->job, record);
    if (!row)
        return;
    struct sums sums = sums_of_record(record);
    match_findings(work, row, record->file);
    add_use(work, row, record->rank, 0, &sums);
}

/* A process has a tally for each of its threads. */
static void link_tallies(const struct linking *work, const struct module *module)
{
    const struct entries *entries = &work->job->entries[module->id];
    for (const struct entry *entry = entries->items, *end = entry + entries->count; entry < end;) {
        const struct entry *first = entry;
        struct file_row *row = row_of_file(work->table, module, first->file);
        struct sums sums = {0};
        for (; entry < end && entry->file == first->file && entry->rank == first->rank &&
               entry->process == first->process;
             entry++) {
            struct sums more = row ? sums_of_tally(entry) : sums;
            sums_add(&sums, &more);
        }
        if (!row)
            continue;
        const struct stream *stream = work->job->capture->processes[first->process]->first;
        match_findings(work, row, first->file);
        add_use(work, row, first->rank,
                first->rank == SHARED_RANK ? 0 : stream_number(stream, NOTE_PID), &sums);
    }
}

void links_add_job(struct links *links, struct file_table *table, const struct io_job *job,
                   size_t number)
{
    struct linking work = {links, table, job, number};
    for (const struct module *module = NULL; (module = module_after(module));) {
        if (job->capture && job->entries[module->id].are_tallies && job->entries[module->id].count)
            link_tallies(&work, module);
        else if (module->traits & HAS_SUMS)
            each_record(job, module, link_record, &work);
    }
}

static void write_evidence(const struct io_case *found, const struct blamed_rows *evidence)
{
    size_t position = 0;
    json_begin_object(found->id);
    json_count("job", found->job);
    json_count_if("rank", found->rank_plus_one, found->rank_plus_one - 1);
    if (evidence->worst) {
        json_begin_object("worst");
        json_text("file", evidence->worst->file.name);
        json_text("module", evidence->worst->file.module->name);
        json_text("container", evidence->worst->file.container);
        json_end_object();
    }
    json_count("unlisted", evidence->unmatched.count);
    json_begin_array("rows");
    for (const struct file_row *row; (row = idmap_next(&evidence->rows, &position));)
        json_count(NULL, row->place);
    json_end_array();
    json_end_object();
}

void links_write_uses(struct links *links)
{
    top_k_sort(&links->uses);
    json_begin_object("uses");
    json_count("count", links->uses.offered);
    json_begin_array("rows");
    for (size_t i = 0; i < links->uses.count; i++) {
        const struct use *use = links->uses.items[i].item;
        /* With 1 added, so that all ranks together are 0. */
        const uint64_t fields[] = {
            use->place, use->job,   (uint64_t)use->rank + 1, use->pid,
            use->time,  use->calls, use->bytes[OP_READ],     use->bytes[OP_WRITE]};
        json_counts(NULL, fields, COUNT_OF(fields));
    }
    json_end_array();
    json_end_object();
}

void links_write_evidence(const struct links *links)
{
    json_begin_object("evidence");
    for (size_t i = 0; i < links->findings->count; i++)
        write_evidence(&links->findings->cases[i], &links->evidence[i]);
    json_end_object();
}

void links_free(struct links *links)
{
    for (size_t i = 0; links->findings && i < links->findings->count; i++) {
        idmap_free(&links->evidence[i].unmatched);
        idmap_free(&links->evidence[i].rows);
    }
    free(links->evidence);
    top_k_free(&links->uses);
}
