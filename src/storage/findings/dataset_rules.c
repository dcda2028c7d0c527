/* The ways of using HDF5, netCDF and PnetCDF that lose time. Each direction of a dataset is blamed
 * on the first rule that fits. docs/findings.md states each threshold. */
#include "base/app/alloc.h"
#include "storage/findings/dataset_use.h"
#include "storage/findings/delay.h"
#include "storage/read/sites.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MIB = 1 << 20,
    GIB = 1 << 30,
    MANY = 1000,
    MANY_OPENS = 100,
    OPENS_PER_RANK = 10,
    TINY_CHUNK = 16 << 10,
    SMALL_ACCESS = 10 << 10,
    WASTEFUL = 3,       /* as a ratio of work */
    CHUNKS_CROSSED = 8, /* by one access */
};

static char *chunk_advice(const struct dataset_use *use, bool may_grow)
{
    uint64_t chunk[MAX_RANK];
    struct bytes text = {0};
    if (!use->lengths[0])
        return xstrdup("chunks of about 1 MiB that lie along the accesses");
    fitting_chunk(use, may_grow, chunk);
    bytes_format(&text, "chunks of ");
    shape_format(&text, chunk, use->layout.rank);
    return (char *)text.data;
}

static char *cache_advice(const struct dataset_use *use)
{
    return xformat("a chunk cache of %" PRIu64
                   " MiB or more, and keep it open: H5Pset_chunk_cache, "
                   "h5py's rdcc_nbytes, netCDF's set_var_chunk_cache, or nccopy -h",
                   (cache_needed(use) + MIB - 1) / MIB);
}

#define CHUNK_SETTINGS "H5Pset_chunk, h5py's chunks, netCDF's chunksizes, or h5repack -l"

static bool is_reopened(const struct file_usage *usage)
{
    uint64_t opens = usage->fields[TALLY_CALLS + OP_OPEN];
    return opens >= MANY_OPENS && opens >= OPENS_PER_RANK * usage->rank_count;
}

/* A dataset's cache goes when it is closed. */
static bool loses_cache(const struct dataset_use *use)
{
    return is_reloaded(use) && 2 * use->usage->fields[TALLY_CALLS + OP_OPEN] >= use->calls;
}

static bool lacks_cache(const struct dataset_use *use)
{
    return is_reloaded(use) && cache_needed(use) > use->layout.cache_size;
}

static bool is_wasteful(const struct dataset_use *use)
{
    return work_ratio(use) >= WASTEFUL;
}

static bool fits_independent(const struct dataset_use *use)
{
    return use->shared && 2 * use->independent_calls > use->calls &&
           max_u64(use->calls, use->pieces) >= MANY / 10 &&
           (use->bytes / max_u64(use->calls, use->pieces) < MIB / 10 ||
            use->moved > 2 * use->bytes);
}

static char *advise_independent(const struct dataset_use *use)
{
    (void)use;
    return xstrdup(
        "Make the transfers collective, and each as large as it can be: H5Pset_dxpl_mpio "
        "with H5FD_MPIO_COLLECTIVE, h5py's `with dataset.collective`, nc_var_par_access "
        "with NC_COLLECTIVE, or PnetCDF's functions that end in _all.");
}

static bool fits_broken(const struct dataset_use *use)
{
    return use->shared && use->independent_calls == 0 && use->usage->module->id == MODULE_H5D &&
           2 * use->shared->collective_calls[use->way] < use->calls &&
           use->shared->mpiio_calls[use->way] >= MANY / 10;
}

static char *advise_broken(const struct dataset_use *use)
{
    (void)use;
    return xstrdup(
        "Mostly the type in memory differs from the dataset's: convert the values first. "
        "H5Pget_mpio_no_collective_cause gives the cause.");
}

static bool fits_reopened(const struct dataset_use *use)
{
    return is_wasteful(use) && loses_cache(use) && !lacks_cache(use);
}

static char *advise_reopened(const struct dataset_use *use)
{
    (void)use;
    return xstrdup("Open it once, before the loop, and keep the handle: in h5py, keep `file[name]` "
                   "in a variable. Closing also throws away its cache of chunks.");
}

static bool fits_tiny(const struct dataset_use *use)
{
    return use->chunk_size > 0 && use->chunk_size <= TINY_CHUNK && use->chunks >= MANY &&
           use->chunks >= 4 * use->calls && use->chunks * use->chunk_size < 4 * use->bytes &&
           work_ratio(use) >= 2;
}

static char *advise_tiny(const struct dataset_use *use)
{
    char *chunks = chunk_advice(use, true);
    char *advice = xformat("Create it with %s: " CHUNK_SETTINGS ".", chunks);
    free(chunks);
    return advice;
}

static bool fits_cache(const struct dataset_use *use)
{
    return is_wasteful(use) && lacks_cache(use) && !loses_cache(use) &&
           use->chunks < CHUNKS_CROSSED * use->calls;
}

static char *advise_cache(const struct dataset_use *use)
{
    char *chunks = chunk_advice(use, false), *cache = cache_advice(use);
    char *advice = xformat("Give it %s. Or store it in %s.", cache, chunks);
    free(chunks);
    free(cache);
    return advice;
}

/* No shape of chunks fits points that lie anywhere. */
static bool fits_shape(const struct dataset_use *use)
{
    return (use->chunk_size ? use->lengths[0] || is_reloaded(use) : !use->shared) &&
           is_wasteful(use);
}

static char *advise_shape(const struct dataset_use *use)
{
    char *chunks = chunk_advice(use, false), *cache = cache_advice(use);
    bool is_classic = use->usage->module->id != MODULE_H5D, may_cache = lacks_cache(use);
    char *advice;
    if (is_classic)
        advice = xformat("Go along its last dimension, or store it as netCDF-4 in %s: nccopy -c.",
                         chunks);
    else if (may_cache && use->way == OP_WRITE) /* its chunks may be meant for its readers */
        advice = xformat("Give it %s. Or store it in %s.", cache, chunks);
    else
        advice = xformat("Store it in %s: " CHUNK_SETTINGS ". Or %s%s.", chunks,
                         may_cache ? "give it " : "take it in the order in which it is stored",
                         may_cache ? cache : "");
    free(chunks);
    free(cache);
    return advice;
}

static bool fits_small(const struct dataset_use *use)
{
    return use->calls >= MANY && use->bytes / use->calls < SMALL_ACCESS;
}

static char *advise_small(const struct dataset_use *use)
{
    return xformat("%s many rows in one call, 1 MiB or more, and %s in memory.",
                   use->way == OP_READ ? "Read" : "Write",
                   use->way == OP_READ ? "take them apart" : "gather them");
}

static double times_read(const struct dataset_use *use)
{
    return (double)use->bytes / (double)use->usage->rank_count /
           (double)max_u64(
               product_of(use->layout.shape, use->layout.rank) * use->layout.element_size, 1);
}

/* Without filters, the rule for files sees it. */
static bool fits_reread(const struct dataset_use *use)
{
    return use->way == OP_READ && use->layout.filter_count && times_read(use) >= 4 &&
           (double)use->bytes < times_read(use) * (double)use->usage->rank_count * GIB;
}

static char *advise_reread(const struct dataset_use *use)
{
    (void)use;
    return xstrdup("Read it once, and keep it in memory. Reading one field of a compound type "
                   "decompresses all the others too.");
}

static double whole_cost(const struct dataset_use *use)
{
    return (double)(use->time + use->lead_time);
}

static double calls_cost(const struct dataset_use *use)
{
    return (double)use->time * share_of_calls(use) + (double)use->lead_time;
}

static double waste_cost(const struct dataset_use *use)
{
    return (double)use->time * (1 - 1 / work_ratio(use));
}

static double reread_cost(const struct dataset_use *use)
{
    return (double)use->time * (1 - 1 / times_read(use));
}

static const struct dataset_rule {
    const char *id, *noun, *predicate;
    bool (*fits)(const struct dataset_use *use);
    char *(*advise)(const struct dataset_use *use);
    double (*cost)(const struct dataset_use *use);
} rules[] = {
    // clang-format off
    {"reopening",          "open",           "of the same files or datasets, over and over",      fits_reopened,    advise_reopened,    waste_cost},
    {"independent-access", "shared dataset", "that the ranks access independently",               fits_independent, advise_independent, whole_cost},
    {"broken-collective",  "shared dataset", "whose collective transfers HDF5 made independent",  fits_broken,      advise_broken,      waste_cost},
    {"tiny-chunks",        "dataset",        "in tiny chunks",                                    fits_tiny,        advise_tiny,        waste_cost},
    {"chunk-cache",        "dataset",        "with a chunk cache smaller than one access",        fits_cache,       advise_cache,       waste_cost},
    {"chunk-shape",        "dataset",        "whose layout or chunks lie across the accesses",    fits_shape,       advise_shape,       waste_cost},
    {"small-accesses",     "dataset",        "accessed a little at a time",                       fits_small,       advise_small,       calls_cost},
    {"rereading",          "dataset",        "decompressed over and over",                        fits_reread,      advise_reread,      reread_cost},
    // clang-format on
};

enum {
    REOPENING_RULE = 0,
    RULE_COUNT = COUNT_OF(rules),
};

struct examination {
    const struct job_analysis *analysis;
    struct file_facts *facts;
    struct io_case cases[RULE_COUNT];
    struct delay delays[RULE_COUNT];
    const struct job_file *worst[RULE_COUNT], *latest[RULE_COUNT];
    uint32_t kinds[RULE_COUNT];
    double fair_times[RULE_COUNT];
    uint8_t *blamed; /* for each file, a bit for each rule that fits a dataset in it */
};

static char *explain(const struct dataset_use *use)
{
    struct bytes text = {0};
    bytes_format(&text, "%s of %s",
                 count_text(use->calls, use->way == OP_READ ? "read" : "write").text,
                 use->lengths[0] ? "" : size_text(use->bytes / use->calls).text);
    if (use->lengths[0])
        shape_format(&text, use->lengths, use->layout.rank);
    bytes_format(&text, "%s", use->lengths[0] ? " elements" : "");
    if (use->chunk_size) {
        bytes_format(&text, " touched %s of ", count_text(use->chunks, "chunk").text);
        shape_format(&text, use->layout.chunks, use->layout.rank);
        bytes_format(&text, " (%s each, with a cache of %s) and", size_text(use->chunk_size).text,
                     size_text(use->layout.cache_size).text);
    }
    bytes_format(&text, " moved %s in %s for the %s wanted, taking %s",
                 size_text(use->all_moved).text, count_text(use->all_pieces, "call").text,
                 size_text(use->bytes).text, duration_text(use->time).text);
    require_memory(!text.failed);
    return (char *)text.data;
}

static const struct job_file *container_of(const struct job_file *file)
{
    return file->dataset && file->dataset->container ? file->dataset->container : file;
}

/* Gives the case if this is its worst so far, for the caller to word. */
static struct io_case *blame(struct examination *work, size_t rule, const struct file_usage *usage,
                             double time, uint32_t kinds)
{
    struct io_case *found = &work->cases[rule];
    size_t container = container_of(usage->file)->position;
    double cost = delay_add(&work->delays[rule], work->analysis, usage,
                            work->facts[container].modules >> MODULE_MPIIO & 1,
                            (struct cost){1, .time = time});
    if (work->latest[rule] != usage->file)
        found->count += rule == REOPENING_RULE ? usage->fields[TALLY_CALLS + OP_OPEN] : 1;
    work->latest[rule] = usage->file;
    work->blamed[container] |= 1 << rule;
    if (!io_case_blame(found, work->analysis, usage, cost))
        return NULL;
    work->worst[rule] = usage->file;
    work->kinds[rule] = kinds;
    return found;
}

static void examine_opens(struct examination *work, const struct file_usage *usage)
{
    uint64_t sums[ACCESS_WIDTH] = {[ACCESS_TIME] =
                                       usage->values ? usage->fields[TALLY_META_TIME] : 0};
    accesses_add_up(usage->file, usage->module, 1 << OP_OPEN | 1 << OP_INQUIRE | 1 << OP_CLOSE,
                    sums);
    struct io_case *found =
        blame(work, REOPENING_RULE, usage, (double)(sums[ACCESS_TIME] + sums[ACCESS_LEAD_TIME]),
              1 << OP_OPEN);
    if (!found)
        return;
    found->advice = advise_reopened(NULL);
    found->evidence = xformat("%s, which with their closes took %s",
                              count_text(usage->fields[TALLY_CALLS + OP_OPEN], "open").text,
                              duration_text(sums[ACCESS_TIME]).text);
}

/* Returns whether a rule fits. */
static bool examine_transfers(struct examination *work, const struct file_usage *usage,
                              enum op_kind way, double least_ratio)
{
    struct dataset_use use;
    const struct file_facts *facts = &work->facts[container_of(usage->file)->position];
    if (!dataset_use_of(&use, usage, way, least_ratio))
        return false;
    if (work->analysis->job->is_parallel && usage->rank_count > 1 &&
        facts->modules >> MODULE_MPIIO & 1)
        use.shared = facts;
    size_t rule = 0;
    while (rule < RULE_COUNT && !rules[rule].fits(&use))
        rule++;
    struct io_case *found =
        rule < RULE_COUNT ? blame(work, rule, usage, rules[rule].cost(&use), 1U << way) : NULL;
    if (found) {
        found->advice = rules[rule].advise(&use);
        found->evidence = explain(&use);
        work->fair_times[rule] = use.fair_time;
    }
    return rule < RULE_COUNT && rules[rule].fits != fits_reread;
}

/* Sound accesses may hide wasteful ones in the sum. */
static void examine(const struct file_usage *usage, void *work)
{
    if (is_reopened(usage) && !usage->has_nested)
        examine_opens(work, usage);
    for (unsigned way = 0; usage->module->traits & IS_OF_DATASETS && way < DIRECTIONS; way++)
        if (!examine_transfers(work, usage, way, 0))
            examine_transfers(work, usage, way, WASTEFUL);
}

void judge_datasets(const struct job_analysis *analysis, struct file_facts facts[])
{
    struct io_job *job = analysis->job;
    struct examination work = {analysis, facts, .blamed = xcalloc(job->file_count, 1)};
    unsigned costly = 0;
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & IS_FORMAT)
            each_usage(job, module, examine, &work);
    _Static_assert(RULE_COUNT <= 8 * sizeof *work.blamed, "");
    for (size_t i = 0; i < RULE_COUNT; i++) {
        struct io_case *found = &work.cases[i];
        found->id = rules[i].id;
        found->noun = rules[i].noun;
        found->predicate = rules[i].predicate;
        found->cost = delay_end(&work.delays[i]);
        if (is_costly(found->cost, analysis->duration)) {
            costly |= 1U << i;
            found->site = busiest_site(job, &(struct site_query){work.kinds[i], FIGURE_TIME, true,
                                                                 site_is_on_file, work.worst[i],
                                                                 work.fair_times[i]});
        }
        job_analysis_submit(analysis, *found);
    }
    for (size_t i = 0; costly && i < job->file_count; i++)
        facts[i].is_explained |= work.blamed[i] & costly;
    free(work.blamed);
}
