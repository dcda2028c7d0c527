#include "storage/findings/consumers.h"

#include "base/app/alloc.h"
#include "storage/counters/software.h"
#include "storage/read/workers.h"
#include "storage/record/books.h"
#include "store/read/stream.h"

#include <stdlib.h>

enum {
    LEAST_HANDOVERS = 10,
    LEAST_READS = 10,
};

/* By process, of the data files that it mostly read. */
static struct sums *add_up_reading(const struct io_job *job)
{
    struct sums *reading = xcalloc(job->capture->process_count, sizeof *reading);
    for (const struct module *module = NULL; (module = module_after(module));) {
        const struct entries *entries = &job->entries[module->id];
        for (size_t i = 0;
             entries->are_tallies && !(module->traits & IS_FORMAT) && i < entries->count; i++) {
            const struct entry *entry = &entries->items[i];
            struct sums sums = sums_of_tally(entry);
            if (!entry->is_nested && entry->rank != SHARED_RANK && !entry->file->is_pipe &&
                sums.of[SUM_BYTES + OP_READ] > sums.of[SUM_BYTES + OP_WRITE] &&
                !is_software(entry->file->name ?: ""))
                sums_add(&reading[entry->process], &sums);
        }
    }
    return reading;
}

/* False if it never waited for anything. */
static bool read_waits(const struct process *process, struct consumer *consumer)
{
    uint64_t meters[METER_COUNT], main_thread[MAIN_FIELDS] = {0};
    *consumer = (struct consumer){.process = process};
    if (!stream_numbers(process->last, NOTE_METERS, meters, METER_COUNT) ||
        meters[METER_WAITS] + meters[METER_OTHERS_WAITS] == 0 ||
        !process_duration(process, &consumer->life))
        return false;
    stream_numbers(process->last, NOTE_MAIN_THREAD, main_thread, MAIN_FIELDS);
    consumer->waits = meters[METER_WAITS];
    consumer->is_paced = max_u64(consumer->waits, meters[METER_OTHERS_WAITS]) >= LEAST_HANDOVERS;
    consumer->own_work = main_thread[MAIN_CPU] + meters[METER_SLEPT];
    consumer->most_blocked =
        range_size((struct range){max_u64(main_thread[MAIN_CPU], main_thread[MAIN_STORAGE]) +
                                      main_thread[MAIN_QUEUED] + meters[METER_SLEPT],
                                  consumer->life});
    consumer->waited = min_u64(consumer->most_blocked, meters[METER_WAITED]);
    consumer->start_up = min_u64(consumer->waited, meters[METER_LONGEST_WAIT]);
    return true;
}

static void add_worker(struct consumer *consumer, const struct process *worker,
                       const uint64_t reading[SUM_FIELDS])
{
    uint64_t life;
    life = process_duration(worker, &life) ? life : consumer->life;
    consumer->workers++;
    consumer->read_time += reading[SUM_TIME];
    consumer->reads += reading[SUM_TRANSFERS + OP_READ];
    consumer->bytes += reading[SUM_BYTES + OP_READ];
    struct time_split time = process_time_split(worker, reading[SUM_TIME]);
    consumer->busy_time += time.is_known ? time.io + time.cpu : max_u64(life, time.io);
    consumer->lives += life;
}

/* Workers are often started anew for each epoch, so not all of them ran at once. The longest wait
 * may have been for them to start, each time, if they computed for as long. */
static void settle_workers(struct consumer *consumer)
{
    uint64_t started = max_u64(consumer->workers, 1);
    consumer->workers = min_u64(consumer->workers, (consumer->lives + consumer->life - 1) /
                                                       max_u64(consumer->life, 1));
    consumer->generations = started / max_u64(consumer->workers, 1);
    uint64_t once =
        min_u64(consumer->start_up, (consumer->busy_time - consumer->read_time) / started);
    consumer->start_up = min_u64(consumer->waited, once * consumer->generations);
}

struct search {
    const struct capture *capture;
    struct consumer *candidates; /* by position; with no process if it is none */
    size_t *employers;
};

/* A server that forks them may stand between. */
static void find_employers(struct search *search)
{
    const struct process *const *processes = search->capture->processes;
    size_t *parents = search->employers = find_parents(search->capture);
    for (size_t i = 0; i < search->capture->process_count; i++) {
        size_t parent = parents[i];
        bool may_serve = parent != NOT_RECORDED &&
                         (search->candidates[parent].process || parents[parent] != NOT_RECORDED);
        parents[i] = !may_serve || !is_worker_of(processes[i], processes[parent]) ? NOT_RECORDED
                     : parents[parent] != NOT_RECORDED                            ? parents[parent]
                                                                                  : parent;
    }
}

static void take_threads(struct consumer *consumer, const uint64_t reading[SUM_FIELDS],
                         uint64_t io_time)
{
    uint64_t main_thread[MAIN_FIELDS];
    if (!consumer->is_paced ||
        !stream_numbers(consumer->process->last, NOTE_MAIN_THREAD, main_thread, MAIN_FIELDS))
        return;
    consumer->read_time =
        min_u64(reading[SUM_TIME], range_size((struct range){main_thread[MAIN_STORAGE], io_time}));
    consumer->reads =
        2 * consumer->read_time > reading[SUM_TIME] ? reading[SUM_TRANSFERS + OP_READ] : 0;
    consumer->bytes = reading[SUM_BYTES + OP_READ];
    consumer->busy_time =
        consumer->read_time +
        range_size((struct range){main_thread[MAIN_CPU],
                                  process_time_split(consumer->process, io_time).cpu});
}

static double hidden_time(const struct consumer *consumer)
{
    uint64_t elapsed = elapsed_in_reading(consumer),
             exposed = consumer->most_blocked - consumer->start_up;
    return consumer->is_paced && elapsed > exposed
               ? (double)consumer->read_time * (1 - (double)exposed / (double)elapsed)
               : 0;
}

static void gather(struct consumers *found, struct search *search, const struct io_job *job,
                   const struct io_survey *survey)
{
    size_t count = search->capture->process_count;
    struct sums *reading = add_up_reading(job);
    double all = 0, hidden = 0;
    for (size_t i = 0; i < count; i++) {
        size_t employer = search->employers[i];
        all += (double)reading[i].of[SUM_TIME];
        if (employer == NOT_RECORDED || !reading[i].of[SUM_TRANSFERS + OP_READ])
            continue;
        add_worker(&search->candidates[employer], search->capture->processes[i], reading[i].of);
    }
    for (size_t i = 0; i < count; i++) {
        struct consumer *consumer = &search->candidates[i];
        size_t employer = search->employers[i];
        if (consumer->process && !consumer->workers && employer == NOT_RECORDED)
            take_threads(consumer, reading[i].of, survey->latest.by_process[i].of[SUM_TIME]);
        if (!consumer->process || consumer->reads < LEAST_READS)
            continue;
        settle_workers(consumer);
        *APPEND(found->items, found->count) = *consumer;
        hidden += hidden_time(consumer);
    }
    found->exposure = all > 0 ? 1 - hidden / all : 1;
    free(reading);
}

void consumers_find(struct consumers *found, const struct io_job *job,
                    const struct io_survey *survey)
{
    *found = (struct consumers){.exposure = 1};
    size_t count = job->capture ? job->capture->process_count : 0;
    struct search search = {job->capture, .candidates = xcalloc(count, sizeof *search.candidates)};
    bool has_candidate = false;
    for (size_t i = 0; i < count; i++) {
        struct consumer *candidate = &search.candidates[i];
        if (!read_waits(job->capture->processes[i], candidate))
            candidate->process = NULL;
        has_candidate |= candidate->process != NULL;
    }
    if (has_candidate) {
        find_employers(&search);
        gather(found, &search, job, survey);
    }
    free(search.candidates);
    free(search.employers);
}

void consumers_free(struct consumers *found)
{
    free(found->items);
}
