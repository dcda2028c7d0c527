#include "storage/read/file_sums.h"

#include "base/app/alloc.h"
#include "base/range.h"
#include "storage/counters/counter_rows.h"
#include "storage/counters/objects.h"
#include "storage/counters/software.h"
#include "storage/read/capture.h"
#include "store/format/hash.h"

#include <stdlib.h>

struct held_file {
    struct file_sums file;
    uint64_t latest_job, ranks_in_job;
    struct held_file *next;
};

struct summing {
    struct file_summer *summer;
    const struct io_job *job;
    struct job_sums *sums;
    struct rank_set movers[DIRECTIONS];
    bool *is_counted; /* for each of the job's files */
};

static uint64_t key_of(const char *text, uint64_t seed)
{
    return checksum_of((uint64_t[]){checksum_of(text, strlen(text)), seed}, 2 * sizeof seed);
}

uint64_t file_key_of(const struct module *module, const char *name, const char *container)
{
    return key_of(name, key_of(container, module ? module->id : 0));
}

const char *name_of_record(const struct io_job *job, const struct record *record,
                           struct record_place *place, struct short_text *scratch)
{
    *place = (struct record_place){.name = record->file->name, .mount = ""};
    if (record->module->traits & HAS_CONTAINER)
        record_locate(job, record, place);
    return place->name && *place->name ? place->name
                                       : file_label(record->file, record->module, scratch);
}

static struct held_file *held_file_for(struct file_summer *summer, const struct file_sums *part)
{
    uint64_t key = file_key_of(part->module, part->name, part->container);
    struct held_file *held = idmap_get(&summer->by_key, key);
    if (held)
        return held;
    held = pool_take(&summer->pool, sizeof *held);
    held->file = (struct file_sums){
        part->module, pool_copy(&summer->pool, part->name, strlen(part->name)),
        .container = pool_copy(&summer->pool, part->container, strlen(part->container)),
        .is_software = is_software(part->name)};
    *(summer->first ? summer->last_link : &summer->first) = held;
    summer->last_link = &held->next;
    require_memory(idmap_put(&summer->by_key, key, held));
    return held;
}

enum {
    A_LIFE,
    A_JOB,
    A_RANK, /* of the job whose number is added */
};

static bool is_new_key(struct file_summer *summer, uint64_t key)
{
    size_t count = summer->lives.count;
    require_memory(idmap_put(&summer->lives, key, summer));
    return summer->lives.count > count;
}

static bool is_new(struct file_summer *summer, const struct held_file *held, uint64_t what,
                   uint64_t which)
{
    return is_new_key(summer,
                      checksum_of((uint64_t[]){(uintptr_t)held, what, which}, 3 * sizeof what));
}

/* `rank` is SHARED_RANK for all of the job's. `id` is 0 for a path whose object is not known. */
static void hold(struct summing *work, const struct file_sums *part, uint64_t id, int64_t rank)
{
    struct file_summer *summer = work->summer;
    struct held_file *held = held_file_for(summer, part);
    if (held->latest_job != summer->job_count) {
        held->latest_job = summer->job_count;
        held->ranks_in_job = 0;
        held->file.job_count++;
    }
    if (part->last_name)
        held->file.last_name = pool_copy(&summer->pool, part->last_name, strlen(part->last_name));
    held->file.inode_key = part->inode_key ?: held->file.inode_key;
    /* Outside DAOS a path has one id, and a rank one record of it. */
    bool has_lives = part->module->traits & HAS_CONTAINER;
    held->file.life_count +=
        has_lives ? id && is_new(summer, held, A_LIFE, id) : held->file.life_count == 0;
    uint64_t ranks =
        rank == SHARED_RANK ? (uint64_t)work->job->rank_count
        : !has_lives || is_new(summer, held, A_RANK + summer->job_count, (uint64_t)rank)
            ? part->rank_count
            : 0;
    ranks = min_u64(
        ranks, range_size((struct range){held->ranks_in_job, (uint64_t)work->job->rank_count}));
    held->ranks_in_job += ranks;
    held->file.rank_count += ranks;
    sums_add(&held->file.sums, &part->sums);
}

static void count_for_job(struct summing *work, const struct file_sums *part,
                          const struct job_file *file)
{
    sums_add(&work->sums->by_module[part->module->id], &part->sums);
    if (part->sums.of[SUM_MAPPINGS] + part->sums.of[SUM_MAPPED_IN] > 0 &&
        most_mapped_in(&part->sums) > 0 && !is_software(part->name))
        sums_add(&work->sums->mapped, &part->sums);
    if (!was_found(&part->sums) || work->is_counted[file->position] ||
        part->module->traits & IS_OF_DATASETS)
        return;
    struct file_summer *summer = work->summer;
    work->is_counted[file->position] = true;
    if (part->module->traits & HAS_CONTAINER &&
        !is_new(summer, held_file_for(summer, part), A_JOB, summer->job_count))
        return;
    work->sums->file_count++;
    summer->file_count += summer->is_for_one_job ||
                          is_new_key(summer, file_key_of(NULL, part->name, part->container));
}

static void add_record(const struct record *record, void *context)
{
    struct summing *work = context;
    struct record_place place;
    struct short_text label;
    const char *name = name_of_record(work->job, record, &place, &label);
    struct file_sums part = {
        record->module, name, place.mount, 1, 1, 1, .sums = sums_of_record(record)};
    count_for_job(work, &part, record->file);
    hold(work, &part, record->file->id, record->rank);
}

/* The ranks of a reduced tally come first, and one that is out of order then is left unnamed. */
static void add_movers(struct summing *work, const struct module *module, const struct entry *entry,
                       const struct sums *sums)
{
    for (size_t way = 0; way < DIRECTIONS; way++) {
        const struct rank_set *reduced =
            entry->rank == SHARED_RANK
                ? idmap_get(&work->job->capture->movers, movers_key(entry->file, module, way))
                : NULL;
        for (size_t i = 0; reduced && i < reduced->range_count; i++)
            rank_set_add(&work->movers[way], reduced->ranges[i]);
        if (entry->rank != SHARED_RANK && sums->of[SUM_BYTES + way])
            rank_set_add(&work->movers[way], range_at((uint64_t)entry->rank, 1));
    }
}

/* The time on a pipe or a terminal is spent waiting for another program, or for a person. */
static void leave_out_waiting(struct sums *sums)
{
    for (size_t field = SUM_TRANSFER_TIME; field <= SUM_TIME; field++)
        sums->of[field] = 0;
    for (size_t way = 0; way < DIRECTIONS; way++)
        sums->of[SUM_PIPE_BYTES + way] = sums->of[SUM_BYTES + way];
}

static void add_tallies(struct summing *work, const struct module *module)
{
    const struct entries *entries = &work->job->entries[module->id];
    for (size_t i = 0; i < entries->count;) {
        const struct job_file *file = entries->items[i].file;
        struct short_text label;
        char container[CONTAINER_TEXT_SIZE] = "";
        struct file_sums part = {module,
                                 file_label(file, module, &label),
                                 file->object ? container_text(file->object, container) : container,
                                 .job_count = 1,
                                 .life_count = 1,
                                 .last_name = file->last_name,
                                 .inode_key = file->inode_key,
                                 .movers = work->movers};
        part.is_software = is_software(part.name);
        for (size_t way = 0; way < DIRECTIONS; way++)
            work->movers[way].count = work->movers[way].range_count = 0;
        uint64_t life =
            !file->object || file->object[OBJECT_HIGH] | file->object[OBJECT_LOW] ? file->id : 0;
        for (size_t first = i; i < entries->count && entries->items[i].file == file; i++) {
            const struct entry *entry = &entries->items[i];
            struct sums sums = sums_of_tally(entry);
            sums_add(&part.sums, &sums);
            add_movers(work, module, entry, &sums);
            bool counts = !entry->is_nested && !(module->traits & IS_FORMAT);
            if (file->is_pipe)
                leave_out_waiting(&sums);
            if (counts)
                sums_add(&work->sums->total, &sums);
            if (counts && entry->rank != SHARED_RANK)
                sums_add(&work->sums->by_process[entry->process], &sums);
            if (file->object && (i == first || entry->rank != entry[-1].rank))
                hold(work, &(struct file_sums){module, part.name, part.container, .rank_count = 1},
                     life, entry->rank);
            part.rank_count = entries->items[first].rank == SHARED_RANK
                                  ? (uint64_t)work->job->rank_count
                                  : part.rank_count + (i == first || entry->rank != entry[-1].rank);
        }
        part.sums.of[SUM_PIPE_TIME] = file->is_pipe ? part.sums.of[SUM_TIME] : 0;
        count_for_job(work, &part, file);
        if (file->object)
            sums_add(&held_file_for(work->summer, &part)->file.sums, &part.sums);
        else if (work->summer->is_for_one_job)
            work->summer->take(&part, work->summer->context);
        else
            hold(work, &part, file->id, 0);
    }
}

void file_summer_add(struct file_summer *summer, const struct io_job *job, struct job_sums *sums)
{
    *sums = (struct job_sums){
        .by_process =
            job->capture ? xcalloc(job->capture->process_count, sizeof(struct sums)) : NULL};
    for (size_t i = 0; job->capture && i < job->capture->stream_count; i++)
        sums_add(&sums->by_process[job->capture->streams[i].process],
                 &job->capture->streams[i].share);
    struct summing work = {summer, job, sums, .is_counted = xcalloc(job->file_count, sizeof(bool))};
    summer->job_count++;
    for (const struct module *module = NULL; (module = module_after(module));) {
        if (sums->by_process && job->entries[module->id].are_tallies)
            add_tallies(&work, module);
        else if (module->traits & HAS_SUMS)
            each_record(job, module, add_record, &work);
    }
    if (!job->capture)
        sums->total = sums_over_modules(sums->by_module);
    free(work.is_counted);
    for (size_t way = 0; way < DIRECTIONS; way++)
        free(work.movers[way].ranges);
}

void file_summer_end(struct file_summer *summer)
{
    for (const struct held_file *held = summer->first; held; held = held->next)
        summer->take(&held->file, summer->context);
    idmap_free(&summer->by_key);
    idmap_free(&summer->lives);
    pool_free(&summer->pool);
}
