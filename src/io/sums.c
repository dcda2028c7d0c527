#include "io/sums.h"

struct sums sums_of_entry(const struct entry *entry)
{
    struct tally tally;
    tally_clear(&tally);
    bool is_whole = tally_add(&tally, cursor_over(entry->packed, entry->size), 0, false);
    const uint64_t *fields = tally.fields;
    struct sums sums = {{
        [SUM_CALLS] = fields[TALLY_FAILURES] + fields[TALLY_UNFINISHED],
        [SUM_OPENS] = tally_opens(&tally),
        [SUM_STATS] = fields[TALLY_CALLS + OP_STAT],
        [SUM_META_TIME] = fields[TALLY_META_TIME],
        [SUM_TIME] = tally_time(&tally) + fields[TALLY_FAILED_TIME],
        [SUM_FAILURES] = fields[TALLY_FAILURES],
        [SUM_MAPPINGS] = fields[TALLY_CALLS + OP_MMAP],
        [SUM_MAPPED_BYTES] = fields[TALLY_MAPPED_BYTES],
        [SUM_APPROXIMATE] = fields[TALLY_APPROXIMATE],
        [SUM_UNFINISHED] = fields[TALLY_UNFINISHED],
        [SUM_INLINE_BYTES] = fields[TALLY_INLINE_BYTES],
        [SUM_MALFORMED] = !is_whole,
    }};
    for (size_t kind = 0; kind < OP_KIND_COUNT; kind++)
        sums.of[SUM_CALLS] += fields[TALLY_CALLS + kind];
    for (size_t way = 0; way < DIRECTIONS; way++) {
        sums.of[SUM_TRANSFERS + way] = fields[TALLY_CALLS + way];
        sums.of[SUM_BYTES + way] = fields[TALLY_BYTES + way];
        sums.of[SUM_TRANSFER_TIME + way] = fields[TALLY_TIME + way];
    }
    return sums;
}

void sum_files(const struct io_job *job, struct sums by_rank[],
               void (*take)(const struct file_sums *file, void *context), void *context)
{
    for (size_t id = 0; id < MODULE_COUNT; id++) {
        const struct entries *entries = &job->entries[id];
        for (size_t i = 0; i < entries->count;) {
            struct file_sums file = {.module = module_with_id(id), .file = entries->items[i].file};
            for (size_t first = i; i < entries->count && entries->items[i].file == file.file; i++) {
                const struct entry *entry = &entries->items[i];
                struct sums sums = sums_of_entry(entry);
                sums_add(&file.sums, &sums);
                file.rank_count += i == first || entry->rank != entry[-1].rank;
                if (by_rank)
                    sums_add(&by_rank[entry->rank], &sums);
            }
            take(&file, context);
        }
    }
}
