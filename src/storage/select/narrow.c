#include "storage/select/narrow.h"

#include "base/app/alloc.h"
#include "storage/counters/datasets.h"
#include "storage/counters/sums.h"
#include "storage/read/capture.h"
#include "storage/select/divide.h"
#include "storage/select/spans.h"

#include <stdlib.h>

/* A dataset goes with its file, and a file also by the name that it got later. */
static bool has_file(const struct selection *selection, const struct job_file *file)
{
    struct dataset_name parts = dataset_name_of(file);
    char *container = parts.file_length ? xstrndup(parts.file, (size_t)parts.file_length) : NULL;
    const struct job_file *whole = file->dataset ? file->dataset->container ?: file : file;
    const char *name = file->name ?: "";
    bool is_chosen = selection_has_path(
        selection, (const char *[]){name, container ?: name, whole->last_name, NULL});
    free(container);
    return is_chosen;
}

static void choose_files(struct io_job *job)
{
    if (!selects_by(job->selection, BY_PATHS))
        return;
    job->leaves_out_unnamed = !selection_has_path(job->selection, (const char *[]){"", NULL});
    for (size_t i = 0; i < job->file_count; i++)
        job->files[i]->is_left_out = !has_file(job->selection, job->files[i]);
}

static void choose_modules(struct io_job *job)
{
    for (const struct module *module = NULL; (module = module_after(module));)
        job->modules_left_out |= (uint32_t)!selection_has_module(job->selection, module)
                                 << module->id;
}

static void count_ranks(struct io_job *job)
{
    if (!selects_by(job->selection, 1 << BY_RANK))
        return;
    uint64_t size = job->rank_count > 0 ? (uint64_t)job->rank_count : 0;
    job->ranks_left_out += (int64_t)(size - selection_count_ranks(job->selection, size));
    job->is_parallel = false; /* what waits for what cannot be told from some ranks */
}

/* Whether the ranks gave up their tallies of some file that is chosen; or of one that is not. */
static bool has_reduced(const struct io_job *job, bool is_chosen)
{
    for (size_t i = 0; i < job->file_count; i++) {
        uint32_t left_out = job->files[i]->is_left_out ? UINT32_MAX : job->modules_left_out;
        if (job->files[i]->reduced_modules & (is_chosen ? ~left_out : left_out))
            return true;
    }
    return false;
}

static void add_to_share(const struct traced_op *traced, void *context)
{
    const struct op *op = &traced->op;
    uint64_t *share = ((struct captured_stream *)traced->stream)->share.of;
    if (!(traced->file->reduced_modules >> traced->module->id & 1) || op_is_nested(op) ||
        is_format_api(op->api) || traced->stream->stream->ending.kind != ENDING_GATHERED)
        return;
    (void)context;
    share[SUM_CALLS] += !(op->flags & OP_IS_INLINE);
    share[SUM_TIME] += traced->file->is_pipe ? 0 : op_time(op);
    if (is_transfer(op))
        share[SUM_BYTES + op->kind] += op->length;
}

/* A rank's share of the reduced tallies is one sum over all their files and modules. */
static void redo_shares(struct io_job *job)
{
    if (!job->ranks_left_out && !has_reduced(job, false))
        return;
    for (size_t i = 0; i < job->capture->stream_count; i++)
        job->capture->streams[i].share = (struct sums){0};
    if (job->ranks_left_out || !has_reduced(job, true))
        return;
    capture_each_op(job, add_to_share, NULL);
    if (job->traced_count < job->op_count)
        messages_add(&job->gaps,
                     "%s: the sums of single processes lack their untraced calls on "
                     "the files that all ranks share",
                     job->source);
}

static void recount(struct io_job *job)
{
    uint64_t untraced = job->op_count - job->traced_count;
    capture_recount(job);
    if (untraced)
        messages_add(&job->gaps, "%s: only its trace tells when calls were made, and that lacks %s",
                     job->source, count_text(untraced, "call").text);
}

/* Heat maps add up all files and moments. A layout holds for any rank. */
static bool keeps(const struct io_job *job, const struct module *module, const struct entry *entry)
{
    const struct selection *selection = job->selection;
    if (module->traits & HAS_SUMS)
        return true; /* they have been recounted or divided */
    if (module->id == MODULE_HEATMAP)
        return selection_has_rank(selection, entry->rank) &&
               (job->is_recounted || !selects_by(selection, BY_PATHS | BY_MOMENTS));
    if (module->id == MODULE_LUSTRE && entry->rank == SHARED_RANK)
        return !entry->file->is_left_out;
    return !entry->file->is_left_out && selection_has_rank(selection, entry->rank) &&
           (module->id == MODULE_LUSTRE || !selects_by(selection, BY_MOMENTS));
}

static void drop_entries(struct io_job *job)
{
    for (const struct module *module = NULL; (module = module_after(module));) {
        struct entries *entries = &job->entries[module->id];
        size_t kept = 0;
        for (size_t i = 0; io_job_selects_module(job, module) && i < entries->count; i++)
            if (keeps(job, module, &entries->items[i]))
                entries->items[kept++] = entries->items[i];
        entries->count = kept;
    }
}

static void drop_accesses(const struct io_job *job, struct dataset *dataset)
{
    size_t kept = 0;
    for (size_t i = 0; !selects_by(job->selection, BY_MOMENTS) && i < dataset->access_count; i++)
        if (selection_has_rank(job->selection, dataset->accesses[i].rank))
            dataset->accesses[kept++] = dataset->accesses[i];
    dataset->access_count = kept;
}

static void drop_details(struct io_job *job)
{
    size_t kept = 0;
    for (size_t i = 0; i < job->hint_count; i++)
        if (!job->hints[i].file->is_left_out &&
            io_job_selects_module(job, module_with_id(MODULE_MPIIO)))
            job->hints[kept++] = job->hints[i];
    job->hint_count = kept;
    for (size_t i = 0; i < job->dataset_count; i++)
        drop_accesses(job, job->datasets[i]);
    if (selects_by(job->selection, BY_MOMENTS) && job->dataset_count > 0)
        messages_add(&job->left_out, "the shapes of accesses to datasets, and the calls beneath "
                                     "them, which are known only for the whole run");
    if (!job->is_recounted && selects_by(job->selection, BY_PATHS | 1 << BY_MODULE))
        job->latencies = NULL;
    for (size_t i = 0; i < job->foreign_module_count; i++)
        bytes_free(&job->foreign_modules[i].content);
    job->foreign_module_count = 0;
}

void io_job_narrow(struct io_job *job)
{
    const struct selection *selection = job->selection;
    if (!selects_by(selection, BY_ANYTHING))
        return;
    choose_files(job);
    choose_modules(job);
    count_ranks(job);
    spans_choose(job);
    job->is_narrowed = true;
    bool cuts_ranks = job->ranks_left_out && has_reduced(job, true);
    if (job->capture &&
        (selects_by(selection, BY_MOMENTS) || (cuts_ranks && job->traced_count == job->op_count))) {
        recount(job);
    } else {
        divide_records(job);
        if (job->capture)
            redo_shares(job);
    }
    drop_entries(job);
    drop_details(job);
}
