#include "storage/read/sites.h"

#include "base/app/alloc.h"
#include "storage/read/capture.h"
#include "store/read/rows.h"

#include <stdlib.h>

enum {
    FEWEST_SAMPLES = 3,
};

struct reading {
    struct io_job *job;
    struct captured_stream *stream;
};

static uint64_t file_key(const struct job_file *file, const struct module *module)
{
    return (uint64_t)file->position * MAX_MODULES + module->id;
}

static uint64_t process_key(const struct job_file *file, const struct module *module,
                            size_t process)
{
    return checksum_of((uint64_t[]){file_key(file, module), process}, 2 * sizeof(uint64_t));
}

static uint64_t site_key(const struct file_site *site)
{
    const uint64_t parts[] = {(uintptr_t)site->sum.stack, site->sum.kind, (uintptr_t)site->file,
                              site->module->id, site->process};
    return checksum_of(parts, sizeof parts);
}

/* Adds it, and puts it at the head of a list, if it is new. */
static struct file_site *site_like(struct io_job *job, struct idmap *known,
                                   const struct file_site *wanted, struct site_sum **first)
{
    uint64_t key = site_key(wanted);
    struct file_site *site = idmap_get(known, key);
    if (site)
        return site;
    require_memory(idmap_put(known, key, site = pool_copy(&job->pool, wanted, sizeof *wanted)));
    site->sum.next = *first;
    *first = &site->sum;
    return site;
}

static struct file_site *add_site(struct io_job *job, const struct file_site *wanted)
{
    struct job_sites *sites = job->capture->sites;
    uint64_t key = file_key(wanted->file, wanted->module);
    struct site_sum *first = idmap_get(&sites->by_file, key);
    struct file_site *site = site_like(job, &sites->by_key, wanted, &first);
    if (sites->by_key.count > sites->count)
        *APPEND(sites->all, sites->count) = site;
    require_memory(idmap_put(&sites->by_file, key, first) &&
                   idmap_put(&sites->processes,
                             process_key(wanted->file, wanted->module, wanted->process), site));
    return site;
}

static bool take_row(const uint64_t fields[], struct cursor tail, void *context)
{
    (void)tail;
    const struct reading *reading = context;
    struct io_job *job = reading->job;
    const struct module *module = capture_module(reading->stream, fields[SITE_API]);
    if (!module || fields[SITE_KIND] > SITE_OF_FAILURES)
        return true;
    struct file_site wanted = {
        {capture_stack(job, reading->stream, fields[SITE_STACK]), .kind = fields[SITE_KIND]},
        *capture_file_slot(job, reading->stream, fields[SITE_FILE]),
        module,
        reading->stream->process,
        reading->stream->rank};
    if (!wanted.file || wanted.file->is_left_out || !io_job_selects_module(job, module))
        return true;
    site_sum_add(&add_site(job, &wanted)->sum, fields);
    return true;
}

struct resampling {
    struct io_job *job;
    const struct job_sites *whole;
};

/* A sample stands for as many calls as those of its site do in the whole run. */
static void take_sample(const struct traced_op *traced, void *context)
{
    const struct resampling *work = context;
    const struct op *op = &traced->op;
    struct file_site wanted = {{traced->stack, .kind = op->error ? SITE_OF_FAILURES : op->kind},
                               traced->file,
                               traced->module,
                               traced->process,
                               traced->rank};
    const struct file_site *whole =
        traced->stack ? idmap_get(&work->whole->by_key, site_key(&wanted)) : NULL;
    if (!whole)
        return;
    struct site_sum *sum = &add_site(work->job, &wanted)->sum;
    sum->seen[FIGURE_CALLS]++;
    sum->seen[FIGURE_TIME] += op->end - op->start;
    if (is_transfer(op))
        sum->seen[FIGURE_BYTES + op->kind] += op->length;
    for (size_t i = 0; i < FIGURES; i++)
        sum->likely[i] += whole->sum.likely[i] / max_u64(whole->sum.seen[FIGURE_CALLS], 1);
}

/* A stack that was met only once or twice may have been the only one of its kind. */
static void doubt_rare_stacks(struct job_sites *sites)
{
    struct idmap counts = {0};
    for (size_t i = 0; i < sites->count; i++) {
        const struct site_sum *sum = &sites->all[i]->sum;
        uintptr_t count =
            (uintptr_t)idmap_get(&counts, (uintptr_t)sum->stack) + sum->seen[FIGURE_CALLS];
        require_memory(!count || idmap_put(&counts, (uintptr_t)sum->stack, (void *)count));
    }
    for (size_t i = 0; i < sites->count; i++) {
        struct site_sum *sum = &sites->all[i]->sum;
        if ((uintptr_t)idmap_get(&counts, (uintptr_t)sum->stack) < FEWEST_SAMPLES)
            memset(sum->likely, 0, sizeof sum->likely);
    }
    idmap_free(&counts);
}

static const struct job_sites *sites_of(struct io_job *job)
{
    struct capture *capture = job->capture;
    if (capture->sites)
        return capture->sites;
    capture->sites = xcalloc(1, sizeof *capture->sites);
    for (size_t i = 0; i < capture->stream_count; i++)
        if (!job->is_narrowed || capture->streams[i].chosen.count > 0)
            stream_each_row(capture->recording, capture->streams[i].stream, CHUNK_SITES, take_row,
                            &(struct reading){job, &capture->streams[i]});
    doubt_rare_stacks(capture->sites);
    if (selects_by(job->selection, BY_MOMENTS) && capture->sites->count > 0) {
        struct job_sites *whole = capture->sites;
        capture->sites = xcalloc(1, sizeof *capture->sites);
        capture_each_op(job, take_sample, &(struct resampling){job, whole});
        job_sites_free(whole);
    }
    return capture->sites;
}

/* What was counted under one module for files that have no samples. */
struct remainder {
    uint64_t figures[FIGURES], likely[FIGURES];
    struct idmap known;
    struct site_sum *first;
};

struct listing {
    struct io_job *job;
    void (*take)(const struct file_site *site, void *context);
    void *context;
    struct remainder rest;
};

static void add_figures(uint64_t figures[FIGURES], const struct sums *sums)
{
    figures[FIGURE_CALLS] += sums->of[SUM_CALLS];
    figures[FIGURE_TIME] += sums->of[SUM_TIME];
    for (size_t way = 0; way < DIRECTIONS; way++)
        figures[FIGURE_BYTES + way] += sums->of[SUM_BYTES + way];
}

/* Takes them out of the sums. Darshan's time in writing has that of syncs, which may have samples.
 */
static void set_aside(struct sums *sums, enum op_kind way, uint32_t sampled_kinds,
                      uint64_t figures[FIGURES])
{
    const uint32_t syncs = 1 << OP_FSYNC | 1 << OP_FDSYNC | 1 << OP_SYNC | 1 << OP_FLUSH;
    struct sums part = {{[SUM_CALLS] = sums->of[SUM_TRANSFERS + way]}};
    part.of[SUM_BYTES + way] = sums->of[SUM_BYTES + way];
    part.of[SUM_TIME] =
        way == OP_WRITE && sampled_kinds & syncs ? 0 : sums->of[SUM_TRANSFER_TIME + way];
    add_figures(figures, &part);
    for (size_t i = 0; i < SUM_FIELDS; i++)
        sums->of[i] -= part.of[i];
}

/* A sample that stands for more than its file had must stand for others too. Among many samples of
 * one file, though, such a surplus is only chance. */
static void keep_surplus(struct listing *work, const struct file_site *site)
{
    const struct site_sum *sum = &site->sum;
    struct file_site *pooled =
        site_like(work->job, &work->rest.known,
                  &(struct file_site){{sum->stack, .kind = sum->kind}, .module = site->module},
                  &work->rest.first);
    for (size_t i = 0; i < FIGURES; i++) {
        uint64_t surplus =
            range_size((struct range){sum->figures[i], sum->seen[i] + sum->likely[i]}) /
            max_u64(sum->seen[FIGURE_CALLS], 1);
        pooled->sum.likely[i] += surplus;
        work->rest.likely[i] += surplus;
    }
}

/* A process, or a direction, that has no samples is not put down to the sites of the others. */
static void list_file(struct listing *work, const struct module *module, const struct entry *entry,
                      const struct entry *end)
{
    const struct job_sites *sites = work->job->capture->sites;
    struct site_sum *first = idmap_get(&sites->by_file, file_key(entry->file, module));
    struct file_site unknown = {{.kind = OP_OTHER}, entry->file, .module = module};
    uint64_t exact[FIGURES] = {0}, any = 0;
    uint32_t kinds = 0;
    for (const struct site_sum *sum = first; sum; sum = sum->next)
        kinds |= 1U << sum->kind;
    for (; entry < end; entry++) {
        if (entry->is_nested)
            continue;
        struct sums sums = sums_of_tally(entry);
        bool is_sampled =
            entry->rank == SHARED_RANK ||
            idmap_get(&sites->processes, process_key(entry->file, module, entry->process));
        for (enum op_kind way = OP_READ; first && way <= OP_WRITE; way++)
            if (!(kinds >> way & 1))
                set_aside(&sums, way, kinds, unknown.sum.figures);
        add_figures(!first ? work->rest.figures : is_sampled ? exact : unknown.sum.figures, &sums);
    }
    site_sums_scale(first, exact);
    for (const struct site_sum *sum = first; sum; sum = sum->next) {
        work->take((const struct file_site *)sum, work->context);
        keep_surplus(work, (const struct file_site *)sum);
        for (size_t i = 0; i < FIGURES; i++)
            exact[i] -= sum->figures[i];
    }
    for (size_t i = 0; i < FIGURES; i++)
        any |= unknown.sum.figures[i] += exact[i];
    unknown.sum.is_estimate = first && first->is_estimate;
    if (any)
        work->take(&unknown, work->context);
}

/* The surplus is believed up to twice its size. The rest has no known site. */
static void list_remainder(struct listing *work, const struct module *module)
{
    struct remainder *rest = &work->rest;
    struct file_site unknown = {.sum.kind = OP_OTHER, .module = module};
    uint64_t placed[FIGURES], any = 0;
    for (size_t i = 0; i < FIGURES; i++) {
        placed[i] = min_u64(rest->figures[i], 2 * rest->likely[i]);
        any |= unknown.sum.figures[i] = rest->figures[i] - placed[i];
    }
    site_sums_scale(rest->first, placed);
    for (struct site_sum *sum = rest->first; sum; sum = sum->next) {
        const uint64_t nothing[FIGURES] = {0};
        sum->is_estimate = unknown.sum.is_estimate |=
            memcmp(sum->figures, nothing, sizeof nothing) != 0;
        if (memcmp(sum->figures, nothing, sizeof nothing) != 0)
            work->take((const struct file_site *)sum, work->context);
    }
    if (any)
        work->take(&unknown, work->context);
    idmap_free(&rest->known);
}

static bool has_sites(const struct capture *capture)
{
    for (size_t i = 0; i < capture->stream_count; i++)
        for (size_t k = 0; k < capture->streams[i].stream->chunk_count; k++)
            if (capture->streams[i].stream->chunks[k].header.kind == CHUNK_SITES)
                return true;
    return false;
}

void each_site(struct io_job *job, void (*take)(const struct file_site *site, void *context),
               void *context)
{
    if (!job->capture ||
        (sites_of(job)->count == 0 && !(job->is_narrowed && has_sites(job->capture))))
        return;
    for (const struct module *module = NULL; (module = module_after(module));) {
        const struct entries *entries = &job->entries[module->id];
        struct listing work = {job, take, .context = context};
        for (size_t first = 0, end = 0; entries->are_tallies && first < entries->count;
             first = end) {
            while (end < entries->count && entries->items[end].file == entries->items[first].file)
                end++;
            list_file(&work, module, entries->items + first, entries->items + end);
        }
        list_remainder(&work, module);
    }
}

bool site_is_on_file(const struct file_site *site, const void *file)
{
    return site->file == file;
}

static void excuse(uint64_t figures[FIGURES], double fair_time)
{
    double bytes = (double)(figures[FIGURE_BYTES + OP_READ] + figures[FIGURE_BYTES + OP_WRITE]);
    figures[FIGURE_TIME] -= min_u64(figures[FIGURE_TIME], u64_of(fair_time * bytes));
}

char *busiest_site(struct io_job *job, const struct site_query *query)
{
    const struct job_sites *sites = job->capture ? sites_of(job) : NULL;
    struct site_poll poll = {0};
    for (size_t i = 0; sites && i < sites->count; i++) {
        const struct file_site *site = sites->all[i];
        struct site_sum sum = site->sum;
        excuse(sum.seen, query->fair_time);
        excuse(sum.likely, query->fair_time);
        if (query->kinds >> site->sum.kind & 1 &&
            !(site->module->traits & IS_FORMAT) == !query->of_formats &&
            query->is_wanted(site, query->context))
            site_poll_add(&poll, &sum, query->by);
    }
    return site_poll_end(&poll);
}

void job_sites_free(struct job_sites *sites)
{
    if (!sites)
        return;
    idmap_free(&sites->by_key);
    idmap_free(&sites->by_file);
    idmap_free(&sites->processes);
    free(sites->all);
    free(sites);
}
