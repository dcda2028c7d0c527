#include "storage/select/spans.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "storage/read/phases.h"
#include "storage/read/workers.h"

#include <stdlib.h>

static int compare_starts(const void *left, const void *right)
{
    const struct range *a = left, *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

static void add_span(struct moments *spans, struct range span)
{
    if (!range_is_empty(span))
        *APPEND(spans->items, spans->count) = span;
}

static void add_spans(struct moments *spans, const struct moments *more)
{
    for (size_t i = 0; i < more->count; i++)
        add_span(spans, more->items[i]);
}

/* Frees the spans, and gives them in order and apart, in the job's memory. */
static struct moments settle(struct io_job *job, struct moments loose)
{
    struct moments apart = {pool_take(&job->pool, loose.count * sizeof *loose.items), 0};
    if (loose.count > 0)
        qsort(loose.items, loose.count, sizeof *loose.items, compare_starts);
    for (size_t i = 0; i < loose.count; i++) {
        struct range *last = apart.count ? &apart.items[apart.count - 1] : NULL;
        if (last && loose.items[i].start <= last->end)
            last->end = max_u64(last->end, loose.items[i].end);
        else
            apart.items[apart.count++] = loose.items[i];
    }
    free(loose.items);
    return apart;
}

struct gathering {
    const struct selection *selection;
    struct moments *by_process, of_all;
};

static void take_phase(const struct phase *phase, void *context)
{
    struct gathering *work = context;
    struct range span =
        range_overlap(range_at(phase->start, phase->duration), selection_time(work->selection));
    add_span(&work->by_process[phase->process], span);
    add_span(&work->of_all, span);
}

/* Gives those of all processes together. */
static struct moments find_phases(struct io_job *job, struct moments by_process[])
{
    const struct capture *capture = job->capture;
    struct gathering work = {job->selection, .by_process = by_process};
    /* Outside a launch, a process's parent is another rank. */
    each_phase(job,
               capture->recording->jobs[capture->number].is_launch ? PHASES_UNMEASURED
                                                                   : PHASES_OF_ALL_RANKS,
               take_phase, &work);
    size_t *parents = find_parents(capture);
    for (size_t i = 0; i < capture->process_count; i++) {
        bool has_parent = parents[i] != NOT_RECORDED, has_own = by_process[i].count > 0;
        if (has_parent && has_own)
            add_spans(&by_process[i], &by_process[parents[i]]);
        by_process[i] =
            has_parent && !has_own ? by_process[parents[i]] : settle(job, by_process[i]);
    }
    free(parents);
    return settle(job, work.of_all);
}

static bool has_chosen_file(struct io_job *job, const struct captured_stream *stream)
{
    if (!selection_has_rank(job->selection, stream->rank))
        return false;
    bool has_one = !job->leaves_out_unnamed;
    size_t position = 0;
    for (struct job_file *const *page = stream->first_files; page && !has_one;
         page = idmap_next(&stream->file_pages, &position))
        for (size_t i = 0; i < FILES_IN_PAGE; i++)
            has_one |= page[i] && !page[i]->is_left_out;
    return has_one;
}

void spans_choose(struct io_job *job)
{
    struct capture *capture = job->capture;
    struct range time = selection_time(job->selection);
    bool by_phase = selects_by(job->selection, 1 << BY_PHASE);
    struct moments *by_process = xcalloc(capture ? capture->process_count : 0, sizeof *by_process);
    struct moments all = !by_phase ? (struct moments){pool_copy(&job->pool, &time, sizeof time), 1}
                         : capture ? find_phases(job, by_process)
                                   : (struct moments){0};
    for (size_t i = 0; capture && i < capture->stream_count; i++) {
        struct captured_stream *stream = &capture->streams[i];
        stream->chosen = !has_chosen_file(job, stream) ? (struct moments){0}
                         : by_phase                    ? by_process[stream->process]
                                                       : all;
    }
    for (size_t i = 0; i < all.count; i++)
        job->chosen_time +=
            range_size(range_overlap(all.items[i], range_at(0, io_job_duration(job))));
    if (all.count == 0)
        messages_add(&job->left_out, "all of %s, which has no such phase%s", job->source,
                     selects_by(job->selection, BY_ANYTHING & ~(1 << BY_PHASE)) ? " there" : "");
    free(by_process);
}
