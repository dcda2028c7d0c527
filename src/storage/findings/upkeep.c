/* The time that HDF5 and netCDF spend on a file as a whole, beyond what the program's reads and
 * writes ask for. docs/findings.md states each threshold. */
#include "base/app/alloc.h"
#include "storage/counters/datasets.h"
#include "storage/findings/delay.h"
#include "storage/read/sites.h"

#include <stdlib.h>

enum {
    MIB = 1 << 20,
    MANY_FLUSHES = 100,
};

/* Of one file. The sums are those of accesses. */
struct upkeep {
    struct file_usage usage;       /* under the module of files */
    uint64_t writes[ACCESS_WIDTH]; /* to its datasets */
    uint64_t others[ACCESS_WIDTH]; /* flushes in HDF5; in netCDF, the ends of definitions */
    bool is_classic;
};

struct search {
    struct idmap by_file;
    struct pool pool;
    struct file_facts *facts;
};

static double cost_of_flushes(const struct upkeep *of)
{
    uint64_t calls = of->others[ACCESS_CALLS];
    return of->usage.module->id == MODULE_H5F && calls >= MANY_FLUSHES * of->usage.rank_count &&
                   of->writes[ACCESS_BYTES] / calls < MIB
               ? (double)of->others[ACCESS_TIME]
               : 0;
}

/* A header that outgrows its place moves all the data. */
static double cost_of_moves(const struct upkeep *of)
{
    return of->is_classic && of->others[ACCESS_BYTES_BENEATH + OP_READ] >
                                 max_u64(2 * of->writes[ACCESS_BYTES], MIB)
               ? (double)of->others[ACCESS_TIME]
               : 0;
}

static uint64_t written_beneath(const struct upkeep *of)
{
    return of->writes[ACCESS_BYTES_BENEATH + OP_WRITE] +
           of->others[ACCESS_BYTES_BENEATH + OP_WRITE];
}

static double cost_of_filling(const struct upkeep *of)
{
    double ratio = (double)written_beneath(of) / (double)max_u64(of->writes[ACCESS_BYTES], 1);
    return of->is_classic && ratio >= 1.8 && ratio <= 2.5
               ? (double)(of->writes[ACCESS_TIME] + of->others[ACCESS_TIME]) * (1 - 1 / ratio)
               : 0;
}

static const struct upkeep_rule {
    const char *id, *predicate, *advice;
    double (*cost)(const struct upkeep *of);
    uint32_t kinds; /* of the calls whose site it gives */
} rules[] = {
    {"frequent-flushes", "flushed after little data",
     "Flush once for a batch of writes, or only at checkpoints. Each flush compresses and writes "
     "the unfinished chunks again.",
     cost_of_flushes, 1 << OP_OTHER},
    {"redefinition", "whose data is moved to make room for new definitions",
     "Define all variables and attributes before one nc_enddef, or reserve room with nc__enddef. "
     "Python's netCDF4 ends each definition at once, so there use the format NETCDF4.",
     cost_of_moves, 1 << OP_OTHER},
    {"fill-values", "written twice, first with fill values",
     "If every value is written, turn filling off: nc_set_fill with NC_NOFILL, or set_fill_off.",
     cost_of_filling, 1 << OP_OTHER | 1 << OP_WRITE},
};

/* The calls beneath a classic file have the size and the order of netCDF's own buffer. */
static void add_usage(const struct file_usage *usage, void *context)
{
    struct search *search = context;
    const struct dataset *dataset = usage->file->dataset;
    const struct job_file *file = dataset && dataset->container ? dataset->container : usage->file;
    struct upkeep *of = idmap_get(&search->by_file, file->position);
    if (!of)
        require_memory(
            idmap_put(&search->by_file, file->position, of = pool_take(&search->pool, sizeof *of)));
    if (usage->module->traits & IS_OF_DATASETS) {
        accesses_add_up(usage->file, usage->module, 1 << OP_WRITE, of->writes);
        accesses_add_up(usage->file, usage->module, 1 << OP_OTHER, of->others);
        of->is_classic |= strcmp(usage->module->name, "NETCDF_VAR") == 0;
        search->facts[file->position].is_explained |= of->is_classic;
    } else if (!of->usage.module) {
        of->usage = *usage;
        accesses_add_up(file, usage->module, 1 << OP_OTHER, of->others);
    }
}

static bool is_within(const struct file_site *site, const void *file)
{
    return site->file == file || (site->file->dataset && site->file->dataset->container == file);
}

static void apply_rule(const struct job_analysis *analysis, const struct search *search,
                       const struct upkeep_rule *rule)
{
    struct io_case found = {rule->id, "file", .predicate = rule->predicate};
    struct delay delay = {0};
    const struct job_file *worst = NULL;
    size_t position = 0;
    for (const struct upkeep *of; (of = idmap_next(&search->by_file, &position));) {
        double time = of->usage.module ? rule->cost(of) : 0;
        if (time <= 0)
            continue;
        struct file_facts *facts = &search->facts[of->usage.file->position];
        double cost = delay_add(&delay, analysis, &of->usage, facts->modules >> MODULE_MPIIO & 1,
                                (struct cost){1, .time = time});
        found.count++;
        facts->is_explained |= is_costly(cost, analysis->duration);
        if (!io_case_blame(&found, analysis, &of->usage, cost))
            continue;
        worst = of->usage.file;
        found.advice = xstrdup(rule->advice);
        found.evidence =
            xformat("%s was written for the %s that the program gave, taking %s",
                    size_text(written_beneath(of)).text, size_text(of->writes[ACCESS_BYTES]).text,
                    duration_text(of->writes[ACCESS_TIME] + of->others[ACCESS_TIME]).text);
    }
    found.cost = delay_end(&delay);
    if (is_costly(found.cost, analysis->duration))
        found.site =
            busiest_site(analysis->job, &(struct site_query){rule->kinds, FIGURE_TIME, true,
                                                             is_within, .context = worst});
    job_analysis_submit(analysis, found);
}

void judge_upkeep(const struct job_analysis *analysis, struct file_facts facts[])
{
    struct search search = {.facts = facts};
    for (const struct module *module = NULL; (module = module_after(module));)
        if (module->traits & IS_FORMAT)
            each_usage(analysis->job, module, add_usage, &search);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        apply_rule(analysis, &search, &rules[i]);
    idmap_free(&search.by_file);
    pool_free(&search.pool);
}
