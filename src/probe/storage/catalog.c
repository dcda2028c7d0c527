#include "probe/storage/catalog.h"

#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/storage/apis.h"
#include "probe/storage/appender.h"
#include "probe/storage/symbols.h"
#include "storage/record/api.h"

enum {
    OBJECTS_LANE_SIZE = 64 << 10,
    LAYOUTS_LANE_SIZE = 68 << 10,
};

/* Of the stream with this epoch; a forked child finds its parent's here. */
static struct {
    uint32_t epoch;
    struct spool *spool;
    struct lane *names, *objects, *layouts;
    struct declared declared;
} catalog;

bool catalog_begin(struct spool *spool, struct error *error)
{
    if (catalog.epoch == probe_epoch())
        return true;
    memset(&catalog, 0, sizeof catalog);
    catalog.spool = spool;
    catalog.names = spool_add_lane(spool, CHUNK_IO_NAMES, NAME_WIDTH, NAMES_LANE_SIZE, error);
    if (!catalog.names || !spool_add_lane(spool, CHUNK_IO_TALLIES, 0, 1, error))
        return false;
    catalog.epoch = probe_epoch();
    return true;
}

static bool announce_object(struct io_file *file, struct error *error)
{
    if (!catalog.objects)
        catalog.objects =
            spool_add_lane(catalog.spool, CHUNK_IO_OBJECTS, OBJECT_WIDTH, OBJECTS_LANE_SIZE, error);
    const char *path = file->unwanted_apis ? "" : file->object->path ?: "";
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

/* Gives the place for the tail. */
static uint8_t *reserve_name(const uint64_t fields[NAME_WIDTH], size_t size, struct error *error)
{
    struct staged_row *row = spool_reserve(catalog.spool, catalog.names, size, error);
    return row ? mempcpy(row->fields, fields, NAME_WIDTH * sizeof *fields) : NULL;
}

static bool add_name(const uint64_t fields[NAME_WIDTH], const char *name, struct error *error)
{
    size_t length = strlen(name);
    uint8_t *tail = reserve_name(fields, length, error);
    if (!tail)
        return false;
    memcpy(tail, name, length); // NOLINT(bugprone-not-null-terminated-result)
    lane_commit(catalog.names, length);
    return true;
}

bool catalog_announce(struct spool *spool, struct io_file *file, struct error *error)
{
    if (!catalog_begin(spool, error))
        return false;
    if (file->announced_in == catalog.epoch)
        return true;
    /* This is set first, so that what another thread learns meanwhile is announced again. */
    file->announced_in = catalog.epoch;
    uint64_t fields[NAME_WIDTH];
    file_describe(file, fields);
    if (file->object ? announce_object(file, error) : add_name(fields, file->name, error))
        return true;
    file->announced_in = 0;
    return false;
}

static bool declare_api(enum io_api number, struct error *error)
{
    const struct api *api = api_with_number(number);
    size_t size = api_description_size(api);
    uint8_t *tail = reserve_name(
        (const uint64_t[NAME_WIDTH]){number, api->layer, [NAME_KIND] = NAMES_API}, size, error);
    if (!tail)
        return false;
    api_describe(api, tail);
    lane_commit(catalog.names, size);
    catalog.declared.apis |= 1U << number;
    return true;
}

bool catalog_declare(enum io_api api, struct error *error)
{
    bool ok = catalog.declared.apis >> api & 1 || declare_api(api, error);
    while (ok && catalog.declared.last_symbol < UINT16_MAX) {
        uint16_t number = catalog.declared.last_symbol + 1;
        struct symbol symbol = symbol_with_number(number);
        if (!symbol.text)
            break;
        /* Only the trace refers to the others. */
        ok = (probe_settings()->counts_only && symbol.kind != NAMES_VOLUME) ||
             add_name((const uint64_t[NAME_WIDTH]){number, [NAME_KIND] = symbol.kind}, symbol.text,
                      error);
        catalog.declared.last_symbol += ok;
    }
    return ok;
}

struct declared catalog_declared(void)
{
    return catalog.declared;
}

static void announce_alone(void *file)
{
    struct spool *spool = probe_enter();
    if (!spool)
        return;
    struct error error;
    if (probe_epoch() && !catalog_announce(spool, file, &error))
        probe_stop(&error);
    probe_leave();
}

uint32_t catalog_refer_to(struct io_file *file)
{
    if (file->number && file->announced_in != probe_epoch() && !thread_appenders.is_muted &&
        !probe_settings()->counts_only)
        run_on_private_stack(announce_alone, file);
    return file->number;
}

struct fact {
    const uint64_t *fields;
    struct cursor tail;
};

static void add_fact(void *context)
{
    const struct fact *fact = context;
    struct spool *spool = probe_enter();
    if (!spool)
        return;
    struct error error;
    uint8_t *tail = probe_epoch() && catalog_begin(spool, &error)
                        ? reserve_name(fact->fields, fact->tail.left, &error)
                        : NULL;
    if (tail) {
        memcpy(tail, fact->tail.at, fact->tail.left);
        lane_commit(catalog.names, fact->tail.left);
    } else if (probe_epoch()) {
        probe_gap("some last names of files, or hints for MPI, are missing");
    }
    probe_leave();
}

void catalog_add_fact(const uint64_t fields[NAME_WIDTH], const char *tail, size_t size)
{
    if (!thread_appenders.is_muted)
        run_on_private_stack(add_fact, &(struct fact){fields, cursor_over(tail, size)});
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
