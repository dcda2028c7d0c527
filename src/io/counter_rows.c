#include "io/counter_rows.h"

#include "base/digits.h"
#include "io/apmpi.h"
#include "io/heat_map.h"
#include "io/lustre.h"

#include <stdio.h>

void each_numbered_counter(const char *prefix, const union counter_value values[], size_t count,
                           counter_taker *take, void *context)
{
    char name[LONGEST_COUNTER_NAME], *number = stpcpy(name, prefix);
    for (size_t i = 0; i < count; i++) {
        *put_count(number, i) = 0;
        take(&(struct counter_row){name, SHOWN_INTEGER, values[i], NULL}, context);
    }
}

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

static char *put_uuid(char *out, const union counter_value words[UUID_WORDS])
{
    const uint8_t *bytes = (const uint8_t *)words;
    for (size_t i = 0; i < UUID_WORDS * sizeof *words; i++)
        out += sprintf(out, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x", bytes[i]);
    return out;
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
        const union counter_value *container = pool + UUID_WORDS;
        bool is_known = (pool[0].id | pool[1].id) && (container[0].id | container[1].id);
        put_uuid(stpcpy(put_uuid(place->container, pool), ":"), container);
        place->mount = is_known || module->traits & HAS_OBJECT_ID ? place->container : "UNKNOWN";
        place->type = "N/A";
    } else {
        const struct mount *mount = io_job_mount_of(job, record->file->name);
        place->mount = mount->path;
        place->type = mount->type;
    }
    if (module->traits & HAS_OBJECT_ID) {
        const union counter_value *object = pool + CONTAINER_WORDS;
        *put_count(stpcpy(put_count(place->object, object[0].id), "."), object[1].id) = 0;
        place->name = place->object;
    }
}
