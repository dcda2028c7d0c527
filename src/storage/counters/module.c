#include "storage/counters/module.h"

#include "storage/counters/darshan_modules.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

/* Static, since it outlasts every input. */
static struct declared_module {
    struct module module;
    char declared_name[LONGEST_MODULE_NAME + 1], name[LONGEST_MODULE_NAME + sizeof "#99"];
    struct counter counters[MAX_COUNTERS];
    char counter_names[MAX_COUNTERS][LONGEST_DECLARED_COUNTER + 1];
} declared[MAX_MODULES - DARSHAN_MODULES];
static atomic_uint declared_count;

const struct module *module_with_id(unsigned id)
{
    if (id < DARSHAN_MODULES)
        return darshan_modules[id].name ? &darshan_modules[id] : NULL;
    return id - DARSHAN_MODULES < declared_count ? &declared[id - DARSHAN_MODULES].module : NULL;
}

const struct module *module_after(const struct module *module)
{
    for (unsigned id = module ? module->id + 1 : 0; id < MAX_MODULES; id++)
        if (module_with_id(id))
            return module_with_id(id);
    return NULL;
}

const struct module *module_named(const char *name)
{
    const struct module *module = module_after(NULL);
    while (module && strcmp(module->name, name) != 0)
        module = module_after(module);
    return module;
}

static bool is_declared_as(const struct declared_module *known, const char *name,
                           const struct counter counters[], size_t count)
{
    bool is_equal = strcmp(known->declared_name, name) == 0 && known->module.count == count;
    for (size_t i = 0; is_equal && i < count; i++)
        is_equal = strcmp(known->counters[i].name, counters[i].name) == 0 &&
                   known->counters[i].rule == counters[i].rule &&
                   known->counters[i].field == counters[i].field;
    return is_equal;
}

static void add_declared(const char *name, unsigned traits, const struct counter counters[],
                         size_t count)
{
    struct declared_module *added = &declared[declared_count];
    snprintf(added->declared_name, sizeof added->declared_name, "%s", name);
    snprintf(added->name, sizeof added->name, "%s", name);
    for (unsigned number = 2; module_named(added->name); number++)
        snprintf(added->name, sizeof added->name, "%s#%u", name, number);
    for (size_t i = 0; i < count; i++) {
        snprintf(added->counter_names[i], sizeof added->counter_names[i], "%s", counters[i].name);
        added->counters[i] =
            (struct counter){added->counter_names[i], counters[i].rule, counters[i].field};
    }
    added->module = (struct module){DARSHAN_MODULES + declared_count, traits, added->name,
                                    added->counters, count};
    declared_count++;
}

const struct module *module_declare(const char *name, unsigned traits,
                                    const struct counter counters[], size_t count)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    unsigned place = 0;
    while (place < declared_count && !is_declared_as(&declared[place], name, counters, count))
        place++;
    if (place == declared_count && DARSHAN_MODULES + place < MAX_MODULES)
        add_declared(name, traits, counters, count);
    pthread_mutex_unlock(&lock);
    return module_with_id(DARSHAN_MODULES + place);
}

const char *module_trace_name(const struct module *module)
{
    return module->id == MODULE_MPIIO ? "MPIIO" : module->name;
}

int module_find(const struct module *module, enum counter_rule rule, unsigned field)
{
    for (size_t i = 0; i < module->count; i++)
        if (module->counters[i].rule == rule && module->counters[i].field == field)
            return (int)i;
    return -1;
}
