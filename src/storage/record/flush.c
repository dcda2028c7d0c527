/* Turns a spool's journals into chunks, without changing their tallies. */
#include "base/os/rawio.h"
#include "base/range.h"
#include "storage/record/books.h"
#include "storage/record/journal.h"
#include "store/write/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

enum {
    STAGING_SIZE = 256 << 10,
};

struct flushing {
    struct spool *spool;
    struct lane *output;
    uint32_t sequence;
    size_t staged_size;
    struct drain drain;
    uint64_t staged[STAGING_SIZE / sizeof(uint64_t)];
};

struct row_walk {
    const struct spool *spool;
    uint32_t journal_lane, lane;
    struct heap_row *next;
    uint64_t left; /* the key of a row that is no longer the heap's */
};

static bool flush_rows(struct flushing *flushing, struct error *error)
{
    size_t columns_size, staged_size = flushing->staged_size;
    struct spool *spool = flushing->spool;
    flushing->staged_size = 0;
    return staged_size == 0 ||
           spool_append(spool, flushing->output,
                        (struct chunk_header){.sequence = flushing->sequence++}, spool->scratch,
                        table_encode(flushing->staged, staged_size, TALLY_ROW_WIDTH, spool->scratch,
                                     &columns_size),
                        error);
}

static bool emit(struct flushing *flushing, uint32_t file, uint8_t api, const uint8_t *packed,
                 size_t size, struct error *error)
{
    size_t needed = staged_row_size(TALLY_ROW_WIDTH, size);
    if (flushing->staged_size + needed > STAGING_SIZE && !flush_rows(flushing, error))
        return false;
    struct staged_row *row = (struct staged_row *)&flushing->staged[flushing->staged_size / 8];
    row->tail_size = size;
    row->fields[TALLY_ROW_FILE] = file;
    row->fields[TALLY_ROW_API] = api;
    memcpy(row->fields + TALLY_ROW_WIDTH, packed, size);
    flushing->staged_size += needed;
    return true;
}

static bool advance_to_next_heap(struct row_walk *walk)
{
    while (++walk->lane < walk->spool->header->lane_count) {
        struct lane *lane = walk->spool->lanes[walk->lane];
        if (lane->kind == LANE_IO_HEAP &&
            ((struct heap_head *)lane->rows)->journal_lane == walk->journal_lane) {
            walk->next = heap_in(lane);
            return true;
        }
    }
    return false;
}

/* The journal's complete rows, in the order of their places. */
static const struct heap_row *next_row(struct row_walk *walk)
{
    for (;;) {
        const struct lane *lane = walk->spool->lanes[walk->lane];
        struct heap_row *row = walk->next;
        size_t space = !row ? 0 : (size_t)((const uint8_t *)lane + lane->size - (uint8_t *)row);
        if (space < sizeof *row || row->size < sizeof *row || row->size > space || row->size % 8) {
            if (!advance_to_next_heap(walk))
                return NULL;
            continue;
        }
        walk->next = (struct heap_row *)((uint8_t *)row + row->size);
        if (row->covers && !(walk->left && row_key(row->file, row->api) == walk->left))
            return row;
    }
}

static bool emit_folded(struct flushing *flushing, struct group *group, const struct heap_row *row,
                        struct error *error)
{
    size_t size = drain_fold(&flushing->drain, group, row, false);
    group->is_done = true;
    return emit(flushing, group->file, group->api, flushing->drain.packed, size, error);
}

static bool emit_tallies(struct flushing *flushing, struct lane *lane, struct error *error)
{
    struct drain *drain = &flushing->drain;
    const struct row_walk start = {flushing->spool, lane->index, lane->index, NULL,
                                   drain->journal->leaving};
    uint64_t drained = drain->journal->drained;
    /* A drain that was cut short has folded the ring into some rows, and may have left their old
     * ones standing. */
    struct row_walk walk = start;
    for (const struct heap_row *row;
         drain->count == ring_size_of(drain->journal) && (row = next_row(&walk));) {
        struct group *group = row->covers > drained ? drain_find(drain, row->file, row->api) : NULL;
        if (group)
            group->is_done = true;
    }
    bool ok = true;
    walk = start;
    for (const struct heap_row *row; ok && (row = next_row(&walk));) {
        struct group *group = row->covers > drained ? NULL : drain_find(drain, row->file, row->api);
        if (!group)
            ok = emit(flushing, row->file, row->api, row->packed, row->size - sizeof *row, error);
        else if (!group->is_done)
            ok = emit_folded(flushing, group, row, error);
    }
    for (size_t i = 0; ok && i < drain->group_count; i++)
        ok = drain->groups[i].is_done || emit_folded(flushing, &drain->groups[i], NULL, error);
    return ok;
}

static struct lane *own_lane(const struct spool *spool, uint64_t index)
{
    return index && index < spool->header->lane_count ? spool->lanes[index] : NULL;
}

static bool drain_own_lane(const struct spool *spool, uint64_t index, struct error *error)
{
    struct lane *lane = own_lane(spool, index);
    return !lane || spool_drain_alone(spool, lane, spool->scratch, error);
}

static bool flush_retired_rows(const struct spool *spool, struct journal *journal,
                               struct error *error)
{
    const struct lane *lane = own_lane(spool, journal->retired_lane);
    if (lane && lane->state == journal->state_before_leaving)
        journal->leaving = 0;
    return drain_own_lane(spool, journal->retired_lane, error);
}

static bool flush_journal(struct flushing *flushing, struct lane *lane, struct error *error)
{
    struct journal *journal = journal_in(lane);
    if (!journal->final_count)
        journal->final_count = journal->count + 1;
    size_t ring_size = ring_size_of(journal);
    size_t left = min_u64(journal->final_count - 1 - journal->drained, ring_size);
    /* Its thread may be running still, so only now are all its names sure to be there. */
    if (!drain_own_lane(flushing->spool, journal->names_lane, error))
        return false;
    if (!flush_retired_rows(flushing->spool, journal, error) ||
        !journal_trace(flushing->spool, lane, left, &flushing->drain, flushing->spool->scratch,
                       error))
        return false;
    drain_begin(&flushing->drain, journal, left);

    uint64_t count = journal->drained + left;
    struct spool_header *header = flushing->spool->header;
    if (count > 0)
        header->last_alive = max_u64(header->last_alive, journal->ops[(count - 1) % ring_size].end);
    uint8_t summary[3 * VARINT_MAX_SIZE], *end = put_varint(summary, count);
    end = put_varint(end, min_u64((lane->state >> 32) * ring_size, count));
    end = put_varint(end, journal->trace_state);
    return emit_tallies(flushing, lane, error) &&
           emit(flushing, 0, API_JOURNAL, summary, (size_t)(end - summary), error);
}

static bool state_missed_calls(struct spool *spool, struct error *error)
{
    char text[400];
    uint64_t count = spool->header->missed.count;
    if (count == 0)
        return true;
    snprintf(text, sizeof text, "%" PRIu64 " storage %s missing: %.255s", count,
             count == 1 ? "call is" : "calls are", spool->header->missed.cause);
    if (!note_text(spool, NOTE_GAP, text, error))
        return false;
    spool->header->missed.count = 0;
    return true;
}

static bool note_meters(struct spool *spool, struct error *error)
{
    _Static_assert((int)METER_COUNT <= SPOOL_METERS, "");
    uint64_t meters[METER_COUNT];
    for (size_t i = 0; i < METER_COUNT; i++)
        meters[i] = meter_sum(spool->header, i);
    meters[METER_SELF_FINISHED] = !spool->header->is_left &&
                                  spool->header->ending.kind != ENDING_UNSEEN &&
                                  spool->header->ending.kind != ENDING_EXEC;
    return note_numbers(spool, NOTE_METERS, meters, METER_COUNT, error);
}

bool journal_flush(struct spool *spool, struct error *error)
{
    uint32_t count = spool->header->lane_count, first = 0;
    if (count == 0)
        return true;
    spool->header->minds_space = false; /* these two notes are all that it still adds */
    if (!state_missed_calls(spool, error) || !note_meters(spool, error) ||
        !spool_drain(spool, spool->lanes[count - 1], error))
        return false;
    while (first < count && spool->lanes[first]->kind != CHUNK_IO_TALLIES)
        first++;
    if (first == count)
        return true;
    /* Fresh memory would cost a short stream more than counting it. */
    static struct flushing *_Atomic kept;
    struct flushing *flushing = atomic_exchange(&kept, NULL) ?: raw_map(-1, 0, sizeof *flushing);
    if (!flushing)
        return fail_errno(error, "cannot map memory to count in");
    flushing->spool = spool;
    flushing->output = spool->lanes[first];
    flushing->sequence = flushing->staged_size = 0;
    bool ok = true;
    for (uint32_t i = first; ok && i < count; i++)
        if (spool->lanes[i]->kind == CHUNK_IO_TRACE && spool->lanes[i]->size >= JOURNAL_LANE_SIZE)
            ok = flush_journal(flushing, spool->lanes[i], error);
    ok = ok && flush_rows(flushing, error);
    if (!atomic_compare_exchange_strong(&kept, &(struct flushing *){NULL}, flushing))
        raw_unmap(flushing, sizeof *flushing);
    return ok;
}
