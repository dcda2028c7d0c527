#include "probe/storage/draining.h"

#include "base/os/rawio.h"
#include "probe/core/arena.h"
#include "probe/core/pool.h"
#include "probe/storage/catalog.h"
#include "probe/storage/files.h"
#include "probe/storage/ticks.h"
#include "store/write/spool_copy.h"

#include <sys/mman.h>

enum {
    RING_GROWTH = 4,
};

static struct pool drains;

static uint8_t *scratch_of(struct drain *drain)
{
    return (uint8_t *)(drain + 1);
}

static struct lane *add_lane(struct heap *heap, uint16_t kind, uint8_t width, uint32_t size,
                             struct error *error)
{
    if (!probe_enter()) {
        error_set(error, "a signal handler's calls could not be counted");
        return NULL;
    }
    struct lane *lane = spool_add_lane(heap->spool, kind, width, size, error);
    if (lane)
        lane->is_private = true;
    probe_leave();
    return lane;
}

static void *take_memory(struct heap *heap, size_t size)
{
    (void)heap;
    return arena_take(size);
}

static void keep_file(void *file, void *heap)
{
    heap_keep_file(heap, __atomic_load_n(&((struct io_file *)file)->number, __ATOMIC_RELAXED));
}

static void keep_live_files(struct heap *heap)
{
    files_each(keep_file, heap);
}

const struct heap_services writers_services = {add_lane, take_memory, keep_live_files};

void set_ring_size(struct appender *appender, uint32_t size)
{
    appender->journal->ring_size = appender->limit = size;
    appender->ring_mask = size - 1;
}

static struct drain *take_drain(struct error *error)
{
    struct drain *drain =
        pool_take(&drains) ?: spool_map(-1, 0, sizeof *drain + spool_scratch_size());
    if (!drain)
        error_set(error, "out of memory");
    return drain;
}

static void give_back_drain(struct drain *drain)
{
    if (drain && !pool_keep(&drains, drain))
        raw_unmap(drain, sizeof *drain + spool_scratch_size());
}

void draining_reserve_memory(void)
{
    struct error ignored;
    give_back_drain(take_drain(&ignored));
}

void draining_forget_memory(void)
{
    memset(&drains, 0, sizeof drains);
}

/* Names go first, so that a file which is cut short still has those that its trace needs. */
static bool append_names(struct writer *writer, struct drain *drain, struct error *error)
{
    return catalog_drain(error) &&
           (!writer->names ||
            spool_drain_alone(writer->heap.spool, writer->names, scratch_of(drain), error));
}

static bool append_trace(struct writer *writer, struct drain *drain, struct error *error)
{
    uint8_t *scratch = scratch_of(drain);
    return append_names(writer, drain, error) &&
           journal_trace(writer->heap.spool, writer->heap.journal_lane,
                         writer->appender.ring_mask + 1, drain, scratch, error);
}

static bool drain_ring(struct writer *writer, struct error *error)
{
    struct appender *appender = &writer->appender;
    struct drain *drain = take_drain(error);
    if (drain && appender->journal->trace_state == TRACE_ON &&
        !append_trace(writer, drain, error)) {
        appender->journal->trace_state = TRACE_UNWRITABLE;
        probe_warn(error->text, "traced, only counted");
    }
    bool is_folded = drain && heap_fold(&writer->heap, drain, error);
    if (is_folded && heap_is_crowded(&writer->heap) && append_names(writer, drain, error))
        heap_retire(&writer->heap, scratch_of(drain));
    give_back_drain(drain);
    appender->limit = appender->journal->drained + appender->ring_mask + 1;
    return is_folded;
}

/* Not once a drain has begun, since the trace's chunks are numbered by the ring's size. */
static bool grow_ring(struct writer *writer)
{
    uint32_t size = RING_GROWTH * (writer->appender.ring_mask + 1);
    struct error ignored;
    if (writer->has_drained || size > JOURNAL_OPS ||
        !spool_back_lane(writer->heap.spool, writer->heap.journal_lane,
                         JOURNAL_LANE_SIZE - (JOURNAL_OPS - size) * sizeof(struct op),
                         NEED_FOR_SPEED, &ignored)) {
        writer->has_drained = true;
        return false;
    }
    set_ring_size(&writer->appender, size);
    return true;
}

bool make_room_in_ring(struct writer *writer, struct error *error)
{
    ticks_calibrate(writer->heap.spool->collector);
    spool_begin_rewriting(writer->heap.spool->header);
    bool has_room = grow_ring(writer) || drain_ring(writer, error);
    spool_end_rewriting(writer->heap.spool->header);
    return has_room;
}

bool make_room_for_name(struct writer *writer, const char *name, struct error *error)
{
    struct drain *drain = take_drain(error);
    bool has_room = drain && spool_make_room(writer->heap.spool, writer->names, strlen(name),
                                             scratch_of(drain), error);
    give_back_drain(drain);
    return has_room;
}
