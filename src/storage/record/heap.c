#include "storage/record/heap.h"

#include "base/range.h"

enum {
    FIRST_LANE_SIZE = 16 << 10,
    LARGEST_LANE_SIZE = 256 << 10,
    RETIRED_LANE_SIZE = 64 << 10,
    FIRST_RETIREMENT = 24 << 10, /* in rows */
};

void heap_begin(struct heap *heap, const struct heap_services *services, struct spool *spool,
                struct lane *journal_lane)
{
    heap->services = services;
    heap->spool = spool;
    heap->journal_lane = journal_lane;
    heap->retires_at = FIRST_RETIREMENT;
    heap->lane_size = FIRST_LANE_SIZE;
}

static bool grow(struct heap *heap, struct error *error)
{
    struct lane *lane = heap->services->add_lane(heap, LANE_IO_HEAP, 0, heap->lane_size, error);
    if (!lane)
        return false;
    ((struct heap_head *)lane->rows)->journal_lane = heap->journal_lane->index;
    heap->lane_size = min_u64(2 * heap->lane_size, LARGEST_LANE_SIZE);
    heap->lane = lane;
    heap->next = (uint8_t *)heap_in(lane);
    heap->end = (uint8_t *)lane + lane->size;
    return true;
}

/* Large rows come in few sizes, so that one which grows leaves behind rows that others can use. */
static size_t row_size_for(size_t packed_size)
{
    size_t size = sizeof(struct heap_row) + max_u64(packed_size, sizeof(void *)), grain = ROW_GRAIN;
    while (size > 16 * grain)
        grain *= 2;
    return (size + grain - 1) / grain * grain;
}

static struct heap_row **link_in(struct heap_row *row)
{
    return (struct heap_row **)row->packed;
}

static struct heap_row *take_row(struct heap *heap, size_t size, struct error *error)
{
    struct heap_row *row = heap->free_rows[size / ROW_GRAIN];
    if (row) {
        heap->free_rows[size / ROW_GRAIN] = *link_in(row);
        return row;
    }
    if ((size_t)(heap->end - heap->next) < size && !grow(heap, error))
        return NULL;
    /* Whoever walks the rows also reads the head after the last. */
    size_t used = (size_t)(heap->next - (uint8_t *)heap->lane) + size + sizeof *row;
    if (!spool_back_lane(heap->spool, heap->lane, min_u64(used, heap->lane->size), NEED_TO_RECORD,
                         error))
        return NULL;
    row = (struct heap_row *)heap->next;
    row->size = (uint16_t)size;
    heap->next += size;
    return row;
}

static void free_row(struct heap *heap, struct heap_row *row)
{
    atomic_store_explicit(&row->covers, 0, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    *link_in(row) = heap->free_rows[row->size / ROW_GRAIN];
    heap->free_rows[row->size / ROW_GRAIN] = row;
}

static bool fold_group(struct heap *heap, struct drain *drain, const struct group *group,
                       struct error *error)
{
    size_t needed = row_index_need(&heap->rows);
    void *places = needed ? heap->services->take_memory(heap, needed) : NULL;
    if (needed && !places)
        return fail(error, "out of memory");
    if (needed)
        row_index_move(&heap->rows, places, needed);
    struct heap_row **current = row_index_place(&heap->rows, group->file, group->api);
    if (*current && (*current)->covers > drain->journal->drained) /* by a drain that then failed */
        return true;
    size_t size = drain_fold(drain, group, *current, true);
    struct heap_row *row = take_row(heap, row_size_for(size), error);
    if (!row)
        return false;
    row->file = group->file;
    row->api = group->api;
    row->is_in_use = false;
    memset(mempcpy(row->packed, drain->packed, size), 0, row->size - sizeof *row - size);
    atomic_store_explicit(&row->covers, drain->journal->drained + drain->count,
                          memory_order_release);
    if (*current)
        free_row(heap, *current);
    heap->rows.count += !*current;
    heap->newest = max_u64(heap->newest, group->file);
    heap->apis |= 1ULL << group->api;
    *current = row;
    return true;
}

bool heap_fold(struct heap *heap, struct drain *drain, struct error *error)
{
    struct journal *journal = journal_in(heap->journal_lane);
    drain_begin(drain, journal, ring_size_of(journal));
    for (size_t i = 0; i < drain->group_count; i++)
        if (!fold_group(heap, drain, &drain->groups[i], error))
            return false;
    atomic_signal_fence(memory_order_seq_cst);
    journal->drained += drain->count;
    return true;
}

void heap_keep_file(const struct heap *heap, uint32_t number)
{
    for (uint64_t apis = heap->apis; apis; apis &= apis - 1) {
        struct heap_row *row = *row_index_place(&heap->rows, number, __builtin_ctzll(apis));
        if (row)
            row->is_in_use = true;
    }
}

struct retirement {
    struct heap *heap;
    uint8_t *scratch;
    bool has_failed;
};

static void retire_row(struct heap_row *row, struct retirement *work)
{
    struct heap *heap = work->heap;
    struct journal *journal = journal_in(heap->journal_lane);
    struct cursor packed = cursor_over(row->packed, row->size - sizeof *row);
    if (row->is_in_use || !row->covers || row->file == HEAT_FILE || work->has_failed)
        return;
    struct error ignored; /* the rows stay in the heap */
    work->has_failed =
        !spool_make_room(heap->spool, heap->retired, packed.left, work->scratch, &ignored);
    if (work->has_failed)
        return;
    journal->state_before_leaving = heap->retired->state;
    atomic_signal_fence(memory_order_seq_cst);
    journal->leaving = row_key(row->file, row->api);
    bool has_left = lane_try_adding(
        heap->retired, (const uint64_t[]){[TALLY_ROW_FILE] = row->file, [TALLY_ROW_API] = row->api},
        packed);
    if (has_left)
        free_row(heap, row);
    atomic_signal_fence(memory_order_seq_cst);
    journal->leaving = 0;
}

/* In the order of their numbers they compress better, and are read faster. */
static void retire_recent_rows(struct retirement *work)
{
    const struct heap *heap = work->heap;
    for (uint32_t age = min_u64(heap->newest, 2 * heap->rows.count); age-- > 0;) {
        for (uint64_t apis = heap->apis; apis; apis &= apis - 1) {
            struct heap_row *row =
                *row_index_place(&heap->rows, heap->newest - age, __builtin_ctzll(apis));
            if (row)
                retire_row(row, work);
        }
    }
}

static bool retires(struct heap_row *row, void *work)
{
    retire_row(row, work);
    row->is_in_use = false;
    return !row->covers;
}

static bool has_retired_lane(struct heap *heap)
{
    struct error ignored;
    if (heap->retired)
        return true;
    heap->retired = heap->services->add_lane(heap, CHUNK_IO_EARLY_TALLIES, TALLY_ROW_WIDTH,
                                             RETIRED_LANE_SIZE, &ignored);
    if (heap->retired)
        journal_in(heap->journal_lane)->retired_lane = heap->retired->index;
    return heap->retired;
}

void heap_retire(struct heap *heap, uint8_t *scratch)
{
    if (has_retired_lane(heap)) {
        heap->services->keep_live_files(heap);
        struct retirement work = {.heap = heap};
        work.scratch = scratch;
        retire_recent_rows(&work);
        row_index_sift(&heap->rows, retires, &work);
    }
    heap->retires_at = heap->rows.count + max_u64(heap->rows.count, FIRST_RETIREMENT) / 2;
}
