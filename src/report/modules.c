#include "report/modules.h"

#include "base/app/alloc.h"
#include "formats/json.h"
#include "storage/counters/usage.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    MOST_CATEGORIES = 200,
};

/* A file system, a top folder or a DAOS container, under one module. */
struct category {
    const struct module *module;
    const char *name, *type;
    uint64_t files[DIRECTIONS], bytes[DIRECTIONS];
};

struct sorting {
    struct module_views *views;
    const struct io_job *job;
};

static struct category *category_for(struct module_views *views, const struct module *module,
                                     const char *name, size_t length, const char *type)
{
    uint64_t key = checksum_of(name, length) + module->id;
    struct category *category = idmap_get(&views->categories_by_key, key);
    if (category)
        return category;
    if (views->category_count >= MOST_CATEGORIES && *type != '*')
        return category_for(views, module, "all others", strlen("all others"), "*");
    category = pool_take(&views->pool, sizeof *category);
    *category =
        (struct category){module, pool_copy(&views->pool, name, length),
                          .type = *type == '*' ? "" : pool_copy(&views->pool, type, strlen(type))};
    *APPEND(views->categories, views->category_count) = category;
    require_memory(idmap_put(&views->categories_by_key, key, category));
    return category;
}

/* What lies on the root file system is told apart by its top folder. */
static struct category *category_of(const struct sorting *work, const struct file_usage *usage)
{
    const char *name = usage->file->name ?: "";
    const struct mount *mount = io_job_mount_of_file(work->job, usage->file);
    const char *type = *mount->path == '/' ? mount->type : "";
    size_t length = strlen(name);
    if (*usage->container) {
        name = usage->container;
        length = strlen(name);
        type = "DAOS container";
    } else if (*mount->path == '/' && mount->path[1]) {
        name = mount->path;
        length = strlen(name);
    } else if (*name == '/') {
        length = strchr(name + 1, '/') ? 1 + strcspn(name + 1, "/") : 1;
    } else if (*name != '<') {
        name = "no path";
        length = strlen(name);
    }
    return category_for(work->views, usage->module, name, length, type);
}

static void sort_file(const struct file_usage *usage, void *context)
{
    if (both_ways(usage, TALLY_BYTES) == 0)
        return;
    struct category *category = category_of(context, usage);
    for (size_t way = 0; way < DIRECTIONS; way++) {
        category->files[way] += usage->fields[TALLY_BYTES + way] > 0;
        category->bytes[way] += usage->fields[TALLY_BYTES + way];
    }
}

void module_views_add(struct module_views *views, struct io_job *job)
{
    for (const struct module *module = NULL; (module = module_after(module));) {
        if (module->traits & HAS_SUMS)
            module_sums_add(&views->of[module->id], job, module);
        if (module->traits & HAS_TOTALS)
            each_usage(job, module, sort_file, &(struct sorting){views, job});
    }
}

static void write_counter(const char *key, const struct counter *counter, union counter_value value)
{
    if (is_real(counter))
        json_real_if(key, true, value.real);
    else
        json_count_if(key, value.integer >= 0, value.id);
}

/* `count` fields in a row; or null, if the module has no such counters. */
static void write_fields(const char *key, const struct module *module,
                         const struct module_sums *sums, enum tally_field first, unsigned count)
{
    if (module_find(module, RULE_SUM, first) < 0) {
        json_text(key, NULL);
        return;
    }
    json_begin_array(key);
    for (unsigned i = 0; i < count; i++) {
        int position = module_find(module, RULE_SUM, first + i);
        write_counter(NULL, &module->counters[position], sums->values[position]);
    }
    json_end_array();
}

static void write_counters(const struct module *module, const struct module_sums *sums)
{
    json_begin_array("counters");
    for (size_t i = 0; i < module->count; i++) {
        const struct counter *counter = &module->counters[i];
        if (!adds_up(counter))
            continue;
        json_begin_object(NULL);
        json_text("name", counter->name);
        write_counter("value", counter, sums->values[i]);
        json_flag("is_call", counter->rule != RULE_SUM && !is_real(counter));
        json_end_object();
    }
    json_end_array();
}

static void write_files(const struct module_sums *sums)
{
    static const char *const names[FILE_CATEGORIES] = {
        "all", "read only", "written only", "read and written", "of one process", "shared"};
    json_begin_array("files");
    for (size_t i = 0; i < FILE_CATEGORIES; i++) {
        json_begin_object(NULL);
        json_text("kind", names[i]);
        json_integer("count", sums->files[i].files);
        json_integer("bytes", sums->files[i].bytes);
        json_count_if("max_offset", sums->files[i].max_offset > 0,
                      (uint64_t)sums->files[i].max_offset);
        json_end_object();
    }
    json_end_array();
}

static void write_module(const struct module *module, const struct module_sums *sums)
{
    struct common_size common[COMMON_VALUES];
    module_common_sizes(sums, common);
    json_begin_object(NULL);
    json_text("module", module->name);
    json_real_if("slowest_seconds", sums->time > 0, sums->time);
    json_integer("bytes", sums->bytes);
    json_flag("is_of_datasets", module->traits & IS_OF_DATASETS);
    write_counters(module, sums);
    write_files(sums);
    write_fields("sizes", module, sums, TALLY_SIZES, DIRECTIONS * SIZE_BUCKETS);
    write_fields("sequential", module, sums, TALLY_SEQUENTIAL, DIRECTIONS);
    write_fields("consecutive", module, sums, TALLY_CONSECUTIVE, DIRECTIONS);
    json_flag("has_lower_bounds", sums->has_lower_bounds);
    json_begin_array("common_sizes");
    for (size_t i = 0; i < COMMON_VALUES && common[i].count; i++)
        json_counts(NULL, (uint64_t[]){common[i].size, common[i].count}, 2);
    json_end_array();
    json_end_object();
}

void module_views_write(const struct module_views *views)
{
    json_begin_array("modules");
    for (const struct module *module = NULL; (module = module_after(module));)
        if (views->of[module->id].job_count)
            write_module(module, &views->of[module->id]);
    json_end_array();
    json_begin_array("categories");
    for (size_t i = 0; i < views->category_count; i++) {
        const struct category *category = views->categories[i];
        json_begin_object(NULL);
        json_text("module", category->module->name);
        json_text("name", category->name);
        json_text("type", category->type);
        json_counts("files", category->files, DIRECTIONS);
        json_counts("bytes", category->bytes, DIRECTIONS);
        json_end_object();
    }
    json_end_array();
}

void module_views_free(struct module_views *views)
{
    for (size_t id = 0; id < MAX_MODULES; id++)
        module_sums_free(&views->of[id]);
    free(views->categories);
    idmap_free(&views->categories_by_key);
    pool_free(&views->pool);
}
