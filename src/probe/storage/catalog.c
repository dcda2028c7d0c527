#include "probe/storage/catalog.h"

#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/storage/appender.h"

enum {
    NAMES_LANE_SIZE = 16 << 10,
    OBJECTS_LANE_SIZE = 64 << 10,
    LAYOUTS_LANE_SIZE = 68 << 10,
};

/* Of the stream with this epoch; a forked child finds its parent's here. */
static struct {
    uint32_t epoch;
    struct spool *spool;
    struct lane *names, *objects, *layouts;
} catalog;

static bool join_stream(struct spool *spool, struct error *error)
{
    if (catalog.epoch == probe_epoch())
        return true;
    memset(&catalog, 0, sizeof catalog);
    catalog.spool = spool;
    catalog.names = spool_add_lane(spool, CHUNK_IO_NAMES, NAME_WIDTH, NAMES_LANE_SIZE, error);
    catalog.epoch = catalog.names ? probe_epoch() : 0;
    return catalog.names && spool_add_lane(spool, CHUNK_IO_TALLIES, 0, 1, error);
}

/* The flag is set first, so that what another thread learns meanwhile is announced again. */
static bool announce_object(struct io_file *file, struct error *error)
{
    if (!catalog.objects)
        catalog.objects =
            spool_add_lane(catalog.spool, CHUNK_IO_OBJECTS, OBJECT_WIDTH, OBJECTS_LANE_SIZE, error);
    file->announced_in = catalog.epoch;
    const char *path = file->object->path ?: "";
    size_t length = strlen(path);
    struct staged_row *row =
        catalog.objects ? spool_reserve(catalog.spool, catalog.objects, length, error) : NULL;
    if (!row)
        return false;
    memcpy(row->fields, file->object->facts, sizeof file->object->facts);
    row->fields[OBJECT_ID] = file->node.key;
    row->fields[OBJECT_FILE] = file->number;
    memcpy(row->fields + OBJECT_WIDTH, path, length);
    lane_commit(catalog.objects, length);
    return true;
}

bool catalog_announce(struct spool *spool, struct io_file *file, struct error *error)
{
    if (!join_stream(spool, error))
        return false;
    if (file->announced_in == catalog.epoch)
        return true;
    if (file->object)
        return announce_object(file, error);
    size_t length = strlen(file->name);
    struct staged_row *row = spool_reserve(catalog.spool, catalog.names, length, error);
    if (!row)
        return false;
    file->announced_in = catalog.epoch;
    row->fields[NAME_FILE] = file->number;
    row->fields[NAME_BLOCK_SIZE] = file->block_size;
    row->fields[NAME_IN_ROOT] = 0;
    memcpy(row->fields + NAME_WIDTH, file->name, length);
    lane_commit(catalog.names, length);
    return true;
}

bool catalog_drain(struct error *error)
{
    const struct lane *last = catalog.objects ? catalog.objects : catalog.names;
    if ((uint32_t)(catalog.names->state | last->state) == 0 || !probe_enter())
        return true;
    bool is_drained = spool_drain(catalog.spool, last, error);
    probe_leave();
    return is_drained;
}

struct layout_row {
    struct io_file *file;
    struct cursor bytes;
};

static void add_layout(void *context)
{
    const struct layout_row *layout = context;
    struct spool *spool = probe_enter();
    if (!spool)
        return;
    struct error error;
    bool ok = probe_epoch() && catalog_announce(spool, layout->file, &error);
    if (ok && !catalog.layouts)
        catalog.layouts = spool_add_lane(spool, CHUNK_IO_LAYOUTS, 1, LAYOUTS_LANE_SIZE, &error);
    struct staged_row *row = ok && catalog.layouts
                                 ? spool_reserve(spool, catalog.layouts, layout->bytes.left, &error)
                                 : NULL;
    if (row) {
        row->fields[0] = layout->file->number;
        memcpy(row->fields + 1, layout->bytes.at, layout->bytes.left);
        lane_commit(catalog.layouts, layout->bytes.left);
    } else if (probe_epoch()) {
        probe_stop(&error);
    }
    probe_leave();
}

void catalog_add_layout(struct io_file *file, const void *bytes, size_t size)
{
    if (!thread_appenders.is_muted)
        run_on_private_stack(add_layout, &(struct layout_row){file, cursor_over(bytes, size)});
}
