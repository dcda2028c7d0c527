/* The tables that add storage up by file, inode, folder, container and job; and that of hints. */
#include "base/app/alloc.h"
#include "storage/read/file_groups.h"
#include "tables/dump.h"
#include "tables/sum_columns.h"

#include <stdlib.h>

struct short_text program_of(const char *command)
{
    bool is_quoted = *command == '\'';
    char *path = xstrndup(command + is_quoted, strcspn(command + is_quoted, is_quoted ? "'" : " "));
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%s", basename(path));
    free(path);
    return name;
}

struct cell *put_sums(struct cell *cell, const struct sums *sums)
{
    for (size_t field = SUM_OPENS; field <= SUM_FAILURES; field++)
        *cell++ = count_cell(sums->of[field]);
    *cell++ = count_cell(sums->of[SUM_MAPPED_BYTES]);
    return cell;
}

static const struct column file_columns[] = {{"module", TEXTS},
                                             {"jobs", NUMBERS},
                                             {"processes", NUMBERS},
                                             {"lives", NUMBERS},
                                             SUM_COLUMNS,
                                             {"file", TEXTS},
                                             {"container", TEXTS},
                                             {"kind", TEXTS},
                                             {"last_name", TEXTS},
                                             {"readers", TEXTS},
                                             {"writers", TEXTS},
                                             {"lock_wait_ns", NUMBERS},
                                             {"mapped_in_bytes", NUMBERS},
                                             {"fetched_bytes", NUMBERS}};

static void list_file(const struct file_sums *file, void *context)
{
    struct cell cells[COUNT_OF(file_columns)] = {
        text_cell(file->module->name), count_cell(file->job_count), count_cell(file->rank_count),
        count_cell(file->life_count)};
    struct cell *rest = put_sums(cells + 4, &file->sums);
    struct bytes movers[DIRECTIONS] = {0};
    for (size_t way = 0; file->movers && way < DIRECTIONS; way++)
        rank_set_format(&file->movers[way], SIZE_MAX, &movers[way]);
    const struct cell more[] = {text_cell(file->name),
                                text_cell(file->container),
                                text_cell(file->is_software ? "software" : "data"),
                                text_cell(file->last_name),
                                text_cell((const char *)movers[OP_READ].data),
                                text_cell((const char *)movers[OP_WRITE].data),
                                count_cell(file->sums.of[SUM_LOCK_WAIT]),
                                count_cell(most_mapped_in(&file->sums)),
                                count_cell(file->sums.of[SUM_FETCHED])};
    memcpy(rest, more, sizeof more);
    give_row(&((struct dumping *)context)->rows, cells);
    for (size_t way = 0; way < DIRECTIONS; way++)
        bytes_free(&movers[way]);
}

static const struct column inode_columns[] = {
    {"module", TEXTS}, {"names", NUMBERS}, SUM_COLUMNS, {"file", TEXTS}, {"other_names", TEXTS}};

struct inode {
    const struct module *module;
    uint64_t name_count;
    struct sums sums;
    const char *name;
    struct bytes other_names;
};

struct inodes {
    struct idmap by_key;
    struct inode **items;
    size_t count;
    struct pool pool;
};

static void list_inode(struct dumping *dumping, const struct inode *inode)
{
    struct cell cells[COUNT_OF(inode_columns)] = {text_cell(inode->module->name),
                                                  count_cell(inode->name_count)};
    struct cell *rest = put_sums(cells + 2, &inode->sums);
    rest[0] = text_cell(inode->name);
    rest[1] = text_cell((const char *)inode->other_names.data);
    give_row(&dumping->rows, cells);
}

static void add_to_inode(const struct file_sums *file, void *context)
{
    struct dumping *dumping = context;
    struct inodes *inodes = dumping->state = dumping->state ?: xcalloc(1, sizeof *inodes);
    uint64_t key = file->inode_key + file->module->id;
    struct inode *inode = file->inode_key ? idmap_get(&inodes->by_key, key) : NULL;
    if (inode) {
        bytes_format(&inode->other_names, "%s%s", inode->name_count > 1 ? ", " : "", file->name);
    } else {
        inode = *APPEND(inodes->items, inodes->count) = pool_take(&inodes->pool, sizeof *inode);
        inode->module = file->module;
        inode->name = pool_copy(&inodes->pool, file->name, strlen(file->name));
        require_memory(!file->inode_key || idmap_put(&inodes->by_key, key, inode));
    }
    inode->name_count++;
    sums_add(&inode->sums, &file->sums);
}

static void list_inodes(struct dumping *dumping)
{
    struct inodes *inodes = dumping->state;
    if (!inodes)
        return;
    for (size_t i = 0; i < inodes->count; i++) {
        list_inode(dumping, inodes->items[i]);
        bytes_free(&inodes->items[i]->other_names);
    }
    idmap_free(&inodes->by_key);
    free(inodes->items);
    pool_free(&inodes->pool);
    free(inodes);
}

static const struct column hint_columns[] = {
    {"job", NUMBERS}, {"hint", TEXTS}, {"given", TEXTS}, {"used", TEXTS}, {"file", TEXTS}};

static void list_hints(struct dumping *dumping)
{
    for (size_t i = 0; i < dumping->job->hint_count; i++) {
        const struct hint *hint = &dumping->job->hints[i];
        give_row(&dumping->rows,
                 (const struct cell[]){count_cell(dumping->job_number), text_cell(hint->key),
                                       text_cell(hint->given), text_cell(hint->used),
                                       text_cell(hint->file->name)});
    }
}

static const struct column folder_columns[] = {
    {"module", TEXTS}, {"files", NUMBERS}, SUM_COLUMNS, {"folder", TEXTS}, {"container", TEXTS}};
static const struct column container_columns[] = {
    {"module", TEXTS}, {"files", NUMBERS}, SUM_COLUMNS, {"container", TEXTS}};

static void add_to_group(struct dumping *dumping, const struct file_sums *file, size_t name_length)
{
    dumping->state = dumping->state ?: xcalloc(1, sizeof(struct file_groups));
    file_groups_add(dumping->state, file, name_length);
}

static void add_to_folder(const struct file_sums *file, void *dumping)
{
    const char *slash = strrchr(file->name, '/');
    bool is_object = file->module->traits & HAS_OBJECT_ID;
    add_to_group(dumping, file,
                 is_object ? 0
                 : !slash  ? strlen(file->name)
                           : (size_t)(slash - file->name) + (slash == file->name));
}

static void add_to_container(const struct file_sums *file, void *dumping)
{
    add_to_group(dumping, file, 0);
}

static void list_groups(struct dumping *dumping)
{
    struct file_groups *groups = dumping->state;
    if (!groups)
        return;
    for (size_t i = 0; i < groups->count; i++) {
        const struct file_sums *group = groups->items[i];
        struct cell cells[COUNT_OF(folder_columns)] = {text_cell(group->module->name),
                                                       count_cell(group->life_count)};
        *put_sums(cells + 2, &group->sums) = text_cell(group->name);
        cells[dumping->dump->column_count - 1] = text_cell(group->container);
        give_row(&dumping->rows, cells);
    }
    file_groups_free(groups);
    free(groups);
}

static const struct column job_columns[] = {
    {"job", NUMBERS},         {"job_id", NUMBERS},    {"user", NUMBERS},  {"start", TEXTS},
    {"duration_ns", NUMBERS}, {"processes", NUMBERS}, {"files", NUMBERS}, SUM_COLUMNS,
    {"modules", TEXTS},       {"incomplete", TEXTS},  {"source", TEXTS},  {"command", TEXTS},
    {"program", TEXTS}};

enum {
    MODULES_TEXT_SIZE = MAX_MODULES * 32,
};

static const char *modules_text(uint64_t modules, char scratch[MODULES_TEXT_SIZE])
{
    char *end = stpcpy(scratch, "");
    for (const struct module *module = NULL; (module = module_after(module));)
        if (modules >> module->id & 1)
            end = stpcpy(stpcpy(end, end == scratch ? "" : " "), module->name);
    stpcpy(end, !(modules & (1 << MODULE_DXT_POSIX | 1 << MODULE_DXT_MPIIO)) ? ""
                : end == scratch                                             ? "DXT"
                                                                             : " DXT");
    return scratch;
}

static void list_jobs(struct dumping *dumping)
{
    const struct io_survey *survey = &dumping->input->storage;
    for (const struct job_summary *job = survey->jobs; job < survey->jobs + survey->job_count;
         job++) {
        struct short_text start = date_text(job->start_date), program = program_of(job->command);
        char rooms[2][MODULES_TEXT_SIZE];
        struct cell cells[COUNT_OF(job_columns)] = {
            count_cell(job->number),    integer_cell(job->id),
            user_cell(job->user),       text_cell(job->start_date ? start.text : NULL),
            count_cell(job->duration),  integer_cell(job->rank_count),
            count_cell(job->file_count)};
        const struct cell rest[] = {text_cell(modules_text(job->modules, rooms[0])),
                                    text_cell(modules_text(job->incomplete, rooms[1])),
                                    text_cell(job->source), text_cell(job->command),
                                    text_cell(program.text)};
        memcpy(put_sums(cells + 7, &job->total), rest, sizeof rest);
        give_row(&dumping->rows, cells);
    }
}

const struct dump files_dump = {"files", COLUMNS(file_columns), .take_file = list_file,
                                .order = "time_ns"};
const struct dump folders_dump = {"folders", COLUMNS(folder_columns), .take_file = add_to_folder,
                                  .list_rest = list_groups, .order = "time_ns"};
const struct dump containers_dump = {"containers", COLUMNS(container_columns),
                                     .take_file = add_to_container, .list_rest = list_groups,
                                     .order = "time_ns"};
const struct dump jobs_dump = {"jobs", COLUMNS(job_columns), .list_rest = list_jobs};
const struct dump inodes_dump = {"inodes", COLUMNS(inode_columns), .take_file = add_to_inode,
                                 .list_rest = list_inodes, .order = "time_ns"};
const struct dump hints_dump = {"hints", COLUMNS(hint_columns), .list_job = list_hints};
