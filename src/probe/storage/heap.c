#include "probe/storage/heap.h"

#include "base/range.h"
#include "probe/core/core.h"

enum {
    FIRST_LANE_SIZE = 16 << 10,
    LARGEST_LANE_SIZE = 256 << 10,
};

void heap_begin(struct heap *heap, const struct spool *spool, struct lane *journal_lane)
{
    heap->spool = spool;
    heap->journal_lane = journal_lane;
    heap->lane_size = FIRST_LANE_SIZE;
}

static bool grow(struct heap *heap, struct error *error)
{
    struct spool *spool = probe_enter();
    if (!spool)
        return fail(error, "a signal handler's calls could not be counted");
    struct lane *lane = spool_add_lane(spool, LANE_IO_HEAP, 0, heap->lane_size, error);
    probe_leave();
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
    struct heap_row **current =
        radix_item(&heap->rows[group->api], group->file, sizeof(void *), true);
    if (!current)
        return fail(error, "out of memory");
    if (*current && (*current)->covers > drain->journal->drained) /* by a drain that then failed */
        return true;
    size_t size = drain_fold(drain, group, *current, true);
    struct heap_row *row = take_row(heap, row_size_for(size), error);
    if (!row)
        return false;
    row->file = group->file;
    row->api = group->api;
    memset(mempcpy(row->packed, drain->packed, size), 0, row->size - sizeof *row - size);
    atomic_store_explicit(&row->covers, drain->journal->drained + drain->count,
                          memory_order_release);
    if (*current)
        free_row(heap, *current);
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
