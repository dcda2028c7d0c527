/* The tables that add storage up by mount, extension, user and program. */
#include "base/app/alloc.h"
#include "storage/counters/objects.h"
#include "storage/read/captured.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"
#include "tables/dump.h"
#include "tables/sum_columns.h"

#include <ctype.h>
#include <stdlib.h>

/* What one rank, or one thread, did to a file. */
struct use {
    const struct io_job *job;
    const struct module *module;
    const struct job_file *file;
    const char *name, *container;
    const struct stream *stream; /* in a recording */
    struct sums sums;
};

/* A group's last two cells. Their texts need last only until the next use is placed. */
struct placing {
    struct cell cells[2];
    struct short_text scratch;
};

struct group {
    const struct module *module;
    struct cell cells[2];
    uint64_t file_count, job_count, latest_job;
    struct sums sums;
};

struct groups {
    struct dumping *dumping;
    void (*place)(const struct use *use, struct placing *place);
    struct idmap by_key, counted_files;
    struct group **items;
    size_t count;
    struct pool pool;
};

static void place_on_mount(const struct use *use, struct placing *place)
{
    const struct mount *mount = io_job_mount_of_file(use->job, use->file);
    bool is_known = !*use->container && *mount->path == '/';
    place->cells[0] = text_cell(is_known ? mount->path : use->container);
    place->cells[1] = text_cell(is_known ? mount->type : *use->container ? "daos" : NULL);
}

/* In small letters. The number of a step or a rank, as in "out.h5.0042", is no extension. */
static void place_by_extension(const struct use *use, struct placing *place)
{
    const char *name = use->module->traits & HAS_OBJECT_ID ? "" : use->name;
    const char *end = use->module->traits & IS_OF_DATASETS
                          ? strstr(name, ":/") ?: strrchr(name, ':') ?: strchr(name, 0)
                          : strchr(name, 0);
    const char *start = memrchr(name, '/', (size_t)(end - name)), *dot;
    start = start ? start + 1 : name;
    while ((dot = memrchr(start, '.', (size_t)(end - start))) &&
           dot + 1 + strspn(dot + 1, "0123456789") >= end)
        end = dot;
    char *text = place->scratch.text;
    snprintf(text, sizeof place->scratch.text, "%.*s", dot && dot > start ? (int)(end - dot) : 0,
             dot ?: "");
    for (char *at = text; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    place->cells[0] = text_cell(text);
}

static void place_by_user(const struct use *use, struct placing *place)
{
    place->cells[0] = user_cell(use->job->user);
}

static void place_by_program(const struct use *use, struct placing *place)
{
    const char *argument = use->stream ? stream_note(use->stream, NOTE_ARGUMENT) : NULL;
    place->scratch = program_of(use->job->command);
    place->cells[0] = text_cell(argument ? basename(argument) : place->scratch.text);
}

static uint64_t key_of(uint64_t a, uint64_t b)
{
    return checksum_of((uint64_t[]){a, b}, 2 * sizeof a);
}

static struct group *group_at(struct groups *groups, const struct module *module,
                              const struct placing *place)
{
    uint64_t key = module->id;
    for (const struct cell *cell = place->cells; cell < place->cells + 2; cell++)
        key = key_of(key, cell->kind == CELL_TEXT    ? checksum_of(cell->text, strlen(cell->text))
                          : cell->kind == CELL_EMPTY ? UINT64_MAX
                                                     : cell->count);
    struct group *group = idmap_get(&groups->by_key, key);
    if (group)
        return group;
    group = *APPEND(groups->items, groups->count) = pool_take(&groups->pool, sizeof *group);
    *group = (struct group){module, .cells = {place->cells[0], place->cells[1]}};
    for (struct cell *cell = group->cells; cell < group->cells + 2; cell++)
        if (cell->kind == CELL_TEXT)
            cell->text = pool_copy(&groups->pool, cell->text, strlen(cell->text));
    require_memory(idmap_put(&groups->by_key, key, group));
    return group;
}

static void add_use(struct groups *groups, const struct use *use)
{
    struct placing place = {0};
    groups->place(use, &place);
    struct group *group = group_at(groups, use->module, &place);
    size_t counted = groups->counted_files.count;
    if (was_found(&use->sums))
        require_memory(idmap_put(
            &groups->counted_files,
            key_of((uintptr_t)group, file_key_of(NULL, use->name, use->container)), group));
    group->file_count += groups->counted_files.count - counted;
    group->job_count += group->latest_job != groups->dumping->job_number + 1;
    group->latest_job = groups->dumping->job_number + 1;
    sums_add(&group->sums, &use->sums);
}

static void add_record(const struct record *record, void *context)
{
    struct groups *groups = context;
    const struct io_job *job = groups->dumping->job;
    struct record_place place;
    struct short_text label;
    const char *name = name_of_record(job, record, &place, &label);
    add_use(groups, &(struct use){job, record->module, record->file, name, place.mount,
                                  .sums = sums_of_record(record)});
}

static void add_tallies(struct groups *groups, const struct module *module)
{
    const struct io_job *job = groups->dumping->job;
    const struct entries *entries = &job->entries[module->id];
    for (size_t i = 0; i < entries->count; i++) {
        const struct entry *entry = &entries->items[i];
        struct short_text label;
        char container[CONTAINER_TEXT_SIZE] = "";
        add_use(groups,
                &(struct use){job, module, entry->file, file_label(entry->file, module, &label),
                              entry->file->object ? container_text(entry->file->object, container)
                                                  : container,
                              job->capture->streams[entry->stream].stream, sums_of_tally(entry)});
    }
}

static void add_job(struct dumping *dumping)
{
    const struct dump *dump = dumping->dump;
    struct groups *groups = dumping->state = dumping->state ?: xcalloc(1, sizeof *groups);
    groups->dumping = dumping;
    groups->place = dump == &mounts_dump       ? place_on_mount
                    : dump == &extensions_dump ? place_by_extension
                    : dump == &users_dump      ? place_by_user
                                               : place_by_program;
    for (const struct module *module = NULL; (module = module_after(module));) {
        if (dumping->job->entries[module->id].are_tallies)
            add_tallies(groups, module);
        else if (module->traits & HAS_SUMS)
            each_record(dumping->job, module, add_record, groups);
    }
}

// clang-format off
#define GROUP_COLUMNS {"module", TEXTS}, {"files", NUMBERS}, {"jobs", NUMBERS}, SUM_COLUMNS
// clang-format on

static const struct column mount_columns[] = {GROUP_COLUMNS, {"mount", TEXTS}, {"fs_type", TEXTS}},
                           extension_columns[] = {GROUP_COLUMNS, {"extension", TEXTS}},
                           user_columns[] = {GROUP_COLUMNS, {"user", NUMBERS}},
                           program_columns[] = {GROUP_COLUMNS, {"program", TEXTS}};

static void list_groups(struct dumping *dumping)
{
    struct groups *groups = dumping->state;
    if (!groups)
        return;
    for (size_t i = 0; i < groups->count; i++) {
        const struct group *group = groups->items[i];
        struct cell cells[COUNT_OF(mount_columns)] = {text_cell(group->module->name),
                                                      count_cell(group->file_count),
                                                      count_cell(group->job_count)};
        memcpy(put_sums(cells + 3, &group->sums), group->cells, sizeof group->cells);
        give_row(&dumping->rows, cells);
    }
    idmap_free(&groups->by_key);
    idmap_free(&groups->counted_files);
    free(groups->items);
    pool_free(&groups->pool);
    free(groups);
}

const struct dump mounts_dump = {"mounts", COLUMNS(mount_columns), add_job,
                                 .list_rest = list_groups, .order = "time_ns"};
const struct dump extensions_dump = {"extensions", COLUMNS(extension_columns), add_job,
                                     .list_rest = list_groups, .order = "time_ns"};
const struct dump users_dump = {"users", COLUMNS(user_columns), add_job, .list_rest = list_groups,
                                .order = "time_ns"};
const struct dump programs_dump = {"programs", COLUMNS(program_columns), add_job,
                                   .list_rest = list_groups, .order = "time_ns"};
