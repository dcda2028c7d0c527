#include "storage/counters/declaration.h"

#include "storage/record/access.h"

#include <string.h>

/* Names go into tables and Darshan's text as they are. */
static bool is_plain_name(const char *name, size_t longest)
{
    size_t length =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-");
    return length > 0 && length <= longest && !name[length] && *name != '-';
}

static bool has(const struct module *module, enum counter_rule rule, unsigned field)
{
    return module_find(module, rule, field) >= 0;
}

/* The commonest values are added up as a whole: all four, and then their counts. */
static bool is_in_common_list(const struct module *module, size_t position,
                              enum counter_rule values)
{
    const struct counter *counter = &module->counters[position];
    size_t first = position - counter->field - (counter->rule == values ? 0 : COMMON_VALUES);
    bool is_whole = counter->field < COMMON_VALUES && first <= position &&
                    first + 2 * COMMON_VALUES <= module->count;
    for (size_t i = 0; is_whole && i < 2 * COMMON_VALUES; i++)
        is_whole = module->counters[first + i].rule == values + i / COMMON_VALUES &&
                   module->counters[first + i].field == i % COMMON_VALUES;
    return is_whole;
}

static bool can_compute(const struct module *module, size_t position)
{
    unsigned field = module->counters[position].field;
    switch (module->counters[position].rule) {
    case RULE_SUM:
    case RULE_MAX:
    case RULE_LAST:
    case RULE_ID:
    case RULE_SIZE_OF_MAX_TIME:
    case RULE_START:
    case RULE_END:
    case RULE_MAX_TIME:
        return field < TALLY_SHOWN_FIELDS;
    case RULE_CALLS:
    case RULE_OPENS:
        return field < TALLY_BYTES;
    case RULE_VARIANT:
        return position < MAX_VARIANTS;
    case RULE_OBJECT:
        return field < OBJECT_FACTS;
    case RULE_FORM:
    case RULE_DATASET:
    case RULE_OBJECT_TYPE:
    case RULE_MEMORY_ALIGNMENT:
    case RULE_FILE_ALIGNMENT:
    case RULE_TIME_VARIANCE:
    case RULE_BYTES_VARIANCE:
        return true;
    case RULE_COMMON_STRIDE:
    case RULE_COMMON_STRIDE_COUNT:
        return is_in_common_list(module, position, RULE_COMMON_STRIDE);
    case RULE_COMMON_SIZE:
    case RULE_COMMON_SIZE_COUNT:
        return is_in_common_list(module, position, RULE_COMMON_SIZE);
    case RULE_RANK:
    case RULE_RANK_BYTES:
    case RULE_RANK_TIME:
        return field < RANK_ENDS && has(module, RULE_RANK, field) &&
               has(module, RULE_RANK_BYTES, field) && has(module, RULE_RANK_TIME, field);
    case RULE_TIME:
        return (field >= TALLY_TIME && field <= TALLY_META_TIME) || field == TALLY_NOTHING;
    default:
        return false;
    }
}

const struct module *module_of_description(uint64_t api, struct cursor description)
{
    struct counter stated[MAX_COUNTERS], counters[MAX_COUNTERS];
    struct module module = {.name = cursor_text(&description), .counters = stated};
    bool is_sound = is_plain_name(module.name, LONGEST_MODULE_NAME);
    for (; is_sound && description.left > 0 && module.count < MAX_COUNTERS; module.count++) {
        struct counter *counter = &stated[module.count];
        counter->rule = (uint8_t)cursor_uint(&description, 1);
        counter->field = (uint8_t)cursor_uint(&description, 1);
        counter->name = cursor_text(&description);
        is_sound = is_plain_name(counter->name, LONGEST_DECLARED_COUNTER);
    }
    if (!is_sound || description.failed || description.left > 0)
        return NULL;
    if (module.count == 0) {
        const struct module *named = module_named(module.name);
        return named && named->id < DARSHAN_MODULES && named->id != MODULE_MDHIM &&
                       named->traits & HAS_SUMS
                   ? named
                   : NULL;
    }
    for (size_t i = 0; i < module.count; i++)
        counters[i] =
            can_compute(&module, i) ? stated[i] : (struct counter){stated[i].name, RULE_UNKNOWN, 0};
    unsigned traits = !is_format_api(api)                        ? HAS_TOTALS
                      : has(&module, RULE_DATASET, DATASET_RANK) ? IS_FORMAT | IS_OF_DATASETS
                                                                 : IS_FORMAT;
    return module_declare(module.name, HAS_SUMS | traits, counters, module.count);
}

const struct module *module_of_fixed_api(enum io_api api)
{
    static const enum module_id ids[FIXED_APIS] = {[API_POSIX] = MODULE_POSIX,
                                                   [API_STDIO] = MODULE_STDIO,
                                                   [API_DFS] = MODULE_DFS,
                                                   [API_DAOS] = MODULE_DAOS,
                                                   [API_MPIIO] = MODULE_MPIIO};
    return module_with_id(ids[api]);
}
