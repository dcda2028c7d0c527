#include "probe/core/cycles.h"

#include "base/os/rawio.h"
#include "probe/core/core.h"

enum {
    EMPTY_LANE_SIZE = 4096,
};

__thread struct run_place starting;

static struct run_place next_place(void)
{
    struct run_place place = starting.frame ? starting : (struct run_place){0};
    starting.run++;
    return place;
}

static bool append_inside(struct spool *spool, struct chunk_header header, struct cursor content,
                          struct error *error)
{
    static struct lane *lane;
    static uint32_t lane_epoch;
    static uint8_t *scratch;
    if (!lane || lane_epoch != probe_epoch()) {
        lane = spool_add_lane(spool, header.kind, 0, EMPTY_LANE_SIZE, error);
        scratch = raw_map(-1, 0, spool_workspace_size()); /* a forked child has neither */
    }
    lane_epoch = probe_epoch();
    return lane && (scratch || fail_errno(error, "cannot map memory to compress in")) &&
           spool_append_content(spool, lane, header, content, scratch, error);
}

static void append(uint16_t kind, struct cursor content, size_t plain_size)
{
    struct spool *spool = probe_enter();
    if (!spool)
        return;
    struct error error;
    struct chunk_header header = {.kind = kind, .plain_size = (uint32_t)plain_size};
    if (probe_epoch() && !append_inside(spool, header, content, &error))
        probe_stop(&error);
    probe_leave();
}

EXPORT const struct probe_link weft_probe_link = {next_place, append};
