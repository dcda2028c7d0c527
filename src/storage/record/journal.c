#include "storage/record/journal.h"

#include "store/write/append.h"
#include "store/write/space.h"

static enum trace_state check_limit(const struct destination *destination, struct journal *journal)
{
    if (destination->is_copy)
        return TRACE_ON;
    if (journal->budget)
        return destination_size(destination) >= journal->budget ? TRACE_OVER_BUDGET : TRACE_ON;
    return space_is_short(destination, SHARE_OF_TRACES, &journal->next_look) ? TRACE_SHORT_OF_SPACE
                                                                             : TRACE_ON;
}

bool journal_trace(const struct spool *spool, struct lane *lane, size_t count, struct drain *drain,
                   uint8_t *scratch, struct error *error)
{
    struct journal *journal = journal_in(lane);
    uint32_t sequence = (uint32_t)(journal->drained / ring_size_of(journal));
    if (journal->trace_state != TRACE_ON || count == 0 || lane->state >> 32 > sequence)
        return true;
    journal->trace_state = check_limit(&spool->header->destination, journal);
    if (journal->trace_state != TRACE_ON)
        return true;
    size_t size = trace_encode(journal->ops, count, &drain->trace, scratch);
    return spool_append(spool, lane,
                        (struct chunk_header){.sequence = sequence, .packing = PACKING_NOISE},
                        scratch, size, error);
}

static uint16_t *slot_for(struct drain *drain, uint32_t file, uint8_t api)
{
    size_t slot = (file * TALLIED_APIS + api) * 0x9e3779b1U >> 16;
    for (;; slot++) {
        uint16_t *entry = &drain->slots[slot & drain->slot_mask];
        if (!*entry ||
            (drain->groups[*entry - 1].file == file && drain->groups[*entry - 1].api == api))
            return entry;
    }
}

struct group *drain_find(struct drain *drain, uint32_t file, uint8_t api)
{
    uint16_t entry = *slot_for(drain, file, api);
    return entry ? &drain->groups[entry - 1] : NULL;
}

/* `run` is the first of the group, if that is new. */
static struct group *group_for(struct drain *drain, uint32_t file, uint8_t api, uint16_t run)
{
    uint16_t *entry = slot_for(drain, file, api);
    if (!*entry) {
        drain->groups[drain->group_count] = (struct group){file, run, run, api, false};
        *entry = (uint16_t)++drain->group_count;
    }
    return &drain->groups[*entry - 1];
}

void drain_begin(struct drain *drain, const struct journal *journal, size_t count)
{
    size_t slots = 2 * TALLIED_APIS;
    while (slots & (slots - 1) || slots < 2 * (count + TALLIED_APIS))
        slots += slots & -slots;
    memset(drain->slots, 0, slots * sizeof *drain->slots);
    drain->journal = journal;
    drain->count = count;
    drain->group_count = 0;
    drain->slot_mask = slots - 1;

    const struct op *ops = journal->ops;
    for (size_t start = 0, end = 0, run = 0; start < count; start = end, run++) {
        while (end < count && ops[end].file == ops[start].file &&
               tallied_api(&ops[end]) == tallied_api(&ops[start]))
            end++;
        drain->runs[run] = (struct run){start, end - start, 0};
        if (ops[start].api >= MAX_APIS || ops[start].file == HEAT_FILE)
            continue; /* the program wrote over its spool */
        struct group *group = group_for(drain, ops[start].file, tallied_api(&ops[start]), run);
        if (group->last_run != run)
            drain->runs[group->last_run].next = run;
        for (int is_latency = 0; group->last_run == run && is_latency < 2; is_latency++)
            group_for(drain, HEAT_FILE, tallied_as(ops[start].api, is_latency), 0);
        group->last_run = run;
    }
}

/* Calls that take turns, as those of two layers do, make runs of one. These fold faster together.
 */
static void fold_runs(struct drain *drain, const struct run *run)
{
    size_t held = 0;
    for (; run; run = run->next ? &drain->runs[run->next] : NULL) {
        const struct op *ops = drain->journal->ops + run->start;
        if (run->count > 1 || held == GATHERED_OPS) {
            tally_fold(&drain->tally, drain->gathered, held);
            held = 0;
        }
        if (run->count > 1)
            tally_fold(&drain->tally, ops, run->count);
        else
            drain->gathered[held++] = *ops;
    }
    tally_fold(&drain->tally, drain->gathered, held);
}

size_t drain_fold(struct drain *drain, const struct group *group, const struct heap_row *row,
                  bool goes_on)
{
    struct cursor packed =
        row ? cursor_over(row->packed, row->size - sizeof *row) : (struct cursor){0};
    const struct op *ops = drain->journal->ops;
    _Static_assert((int)LATENCY_PACKED_BOUND <= PACKED_BOUND, "");
    if (group->file == HEAT_FILE && group->api & TALLIED_AS_NESTED) {
        memset(&drain->latencies, 0, sizeof drain->latencies);
        latencies_add_packed(&drain->latencies, packed);
        latencies_fold(&drain->latencies, api_tallied_as(group->api), ops, drain->count);
        return (size_t)(latencies_pack(&drain->latencies, drain->packed) - drain->packed);
    }
    if (group->file == HEAT_FILE) {
        if (!row || !heat_unpack(&drain->heat, packed))
            drain->heat = (struct heat){.origin = drain->journal->origin};
        heat_fold(&drain->heat, api_tallied_as(group->api), ops, drain->count);
        return (size_t)(heat_pack(&drain->heat, drain->packed) - drain->packed);
    }
    if (!row || !tally_unpack(&drain->tally, packed))
        tally_clear(&drain->tally);
    fold_runs(drain, &drain->runs[group->first_run]);
    return (size_t)(tally_pack(&drain->tally, goes_on, drain->packed) - drain->packed);
}
