/* The phases that a program names through weft/mark.h. */
#include "base/os/rawio.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/storage/ticks.h"
#include "probe/storage/writer.h"

enum {
    MARKS_LANE_SIZE = 16 << 10,
    LONGEST_NAME = 1000,
};

static struct lane *lane;
static uint32_t lane_epoch;

static bool append_mark(struct spool *spool, const char *name, struct error *error)
{
    if (!lane || lane_epoch != probe_epoch())
        lane = spool_add_lane(spool, CHUNK_IO_MARKS, MARK_WIDTH, MARKS_LANE_SIZE, error);
    lane_epoch = probe_epoch();
    size_t length = name ? strnlen(name, LONGEST_NAME) : 0;
    struct staged_row *row = lane ? spool_reserve(spool, lane, length, error) : NULL;
    if (!row)
        return false;
    row->fields[MARK_THREAD] = (uint64_t)KERNEL(gettid, 0);
    row->fields[MARK_TIME] = ticks_now();
    io_progress(row->fields + MARK_PROGRESS);
    memcpy(row->fields + MARK_WIDTH, name ? name : "", length);
    lane_commit(lane, length);
    return true;
}

static void mark(void *name)
{
    struct spool *spool = probe_enter();
    if (!spool)
        return;
    struct error error;
    if (probe_epoch() && !append_mark(spool, name, &error))
        probe_stop(&error);
    probe_leave();
}

/* Begins a phase, or with NULL ends this thread's latest. Programs look for it by this name. */
EXPORT void weft_probe_mark(const char *name)
{
    run_on_private_stack(mark, (void *)(name && !*name ? "unnamed" : name));
}
