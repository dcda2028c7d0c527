#include "storage/counters/counter_rows.h"

#include "base/text/digits.h"
#include "storage/counters/apmpi.h"
#include "storage/counters/heat_map.h"
#include "storage/counters/lustre.h"

static void heat_each_counter(const union counter_value values[], counter_taker *take,
                              void *context)
{
    size_t count = values[HEAT_MAP_BIN_COUNT].id;
    take(&(struct counter_row){"HEATMAP_F_BIN_WIDTH_SECONDS", SHOWN_REAL, values[HEAT_MAP_WIDTH],
                               NULL},
         context);
    each_numbered_counter("HEATMAP_READ_BIN_", heat_map_bins(values, OP_READ), count, take,
                          context);
    each_numbered_counter("HEATMAP_WRITE_BIN_", heat_map_bins(values, OP_WRITE), count, take,
                          context);
}

void each_counter(const struct record *record, counter_taker *take, void *context)
{
    const struct module *module = record->module;
    for (size_t i = 0; i < module->count; i++) {
        const struct counter *counter = &module->counters[i];
        enum shown_as form = is_real(counter)           ? SHOWN_REAL
                             : counter->rule == RULE_ID ? SHOWN_UNSIGNED
                                                        : SHOWN_INTEGER;
        take(&(struct counter_row){counter->name, form, record->values[i], NULL}, context);
    }
    if (module->id == MODULE_MDHIM)
        each_numbered_counter("MDHIM_SERVER_", record->values + module->count,
                              record->value_count - module->count, take, context);
    else if (module->id == MODULE_HEATMAP)
        heat_each_counter(record->values, take, context);
    else if (module->id == MODULE_LUSTRE)
        lustre_each_counter(record, take, context);
    else if (module->id == MODULE_APMPI)
        apmpi_each_counter(record, take, context);
}

const char *container_text(const void *uuids, char scratch[CONTAINER_TEXT_SIZE])
{
    static const uint8_t unknown[16];
    const uint8_t *bytes = uuids;
    char *end = scratch;
    for (size_t i = 0; i < 2 * sizeof unknown; i++) {
        size_t place = i % sizeof unknown;
        if (i == sizeof unknown || (place >= 4 && place <= 10 && place % 2 == 0))
            *end++ = place ? '-' : ':';
        *end++ = "0123456789abcdef"[bytes[i] >> 4];
        *end++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *end = 0;
    return memcmp(bytes, unknown, sizeof unknown) != 0 &&
                   memcmp(bytes + sizeof unknown, unknown, sizeof unknown) != 0
               ? scratch
               : "UNKNOWN";
}

void record_locate(const struct io_job *job, const struct record *record,
                   struct record_place *place)
{
    const struct module *module = record->module;
    const union counter_value *pool = record->values + module->count;
    place->name = record->file->name ?: module->id == MODULE_BGQ ? "darshan-bgq-record" : NULL;
    if (module->id == MODULE_APMPI) {
        place->name = place->mount = place->type = "";
    } else if (module->traits & HAS_CONTAINER) {
        place->mount = container_text(pool, place->container);
        place->type = "N/A";
    } else {
        const struct mount *mount = io_job_mount_of_file(job, record->file);
        place->mount = mount->path;
        place->type = mount->type;
    }
    if (module->traits & HAS_OBJECT_ID) {
        const union counter_value *object = pool + CONTAINER_WORDS;
        *put_count(stpcpy(put_count(place->object, object[0].id), "."), object[1].id) = 0;
        place->name = place->object;
    }
}
