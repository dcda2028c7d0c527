#include "storage/read/ops.h"
#include "base/app/alloc.h"
#include "storage/counters/objects.h"
#include "tables/dump.h"

#include <inttypes.h>

static const struct column op_columns[] = {
    {"module", false},     {"rank", true},   {"process", true}, {"thread", true},
    {"operation", false},  {"offset", true}, {"length", true},  {"start_ns", true},
    {"duration_ns", true}, {"errno", true},  {"error", false},  {"flags", false},
    {"detail", false},     {"call", true},   {"parent", false}, {"parent_call", true},
    {"job", true},         {"file", false},  {"handle", true},  {"function", false},
    {"other_file", false}, {"site", false},
};

static struct short_text flags_text(unsigned flags)
{
    static const char *const names[] = {"approximate", "inline", "async",  "half",
                                        "unfinished",  "late",   "untimed"};
    struct short_text result = {""};
    char *end = result.text;
    for (size_t bit = 0; flags && bit < COUNT_OF(names); bit++)
        if (flags >> bit & 1)
            end = stpcpy(stpcpy(end, end == result.text ? "" : " "), names[bit]);
    return result;
}

static const char *detail_of(const struct io_job *job, const struct traced_op *traced,
                             struct short_text *scratch)
{
    const struct op *op = &traced->op;
    const struct job_file *source =
        op->kind == OP_RENAME_TO ? idmap_get(&job->files_by_id, op->offset) : NULL;
    const struct module *module = traced->module;
    if (op->kind == OP_LOCK && op->variant <= LOCK_IS_RELEASED)
        return ((const char *[]){NULL, "shared", "exclusive", "released"})[op->variant];
    if (op->kind == OP_MUNMAP && op->variant <= PAGES_FETCHED)
        return ((const char *[]){NULL, "mapped in", "fetched"})[op->variant];
    if (op->variant > 0 && op->variant <= module->count)
        return module->counters[op->variant - 1].name;
    if (op->kind == OP_DUP && op->offset) {
        snprintf(scratch->text, sizeof scratch->text, "to %" PRIu64, op->offset - 1);
        return scratch->text;
    }
    if (op->kind != OP_OPEN || module->id != MODULE_POSIX)
        return source ? source->name : NULL;
    snprintf(scratch->text, sizeof scratch->text, "flags %#" PRIo64 " mode %#" PRIo64, op->offset,
             op->length);
    return scratch->text;
}

static void list_op(const struct traced_op *traced, void *context)
{
    struct dumping *dumping = context;
    const struct op *op = &traced->op;
    bool has_range = op->kind < DIRECTIONS || op->kind == OP_MMAP || op->kind == OP_ALLOCATE ||
                     op->kind == OP_MUNMAP || op->kind == OP_SYNC || op->kind == OP_LOCK ||
                     op->kind == OP_ADVISE;
    struct short_text flags = flags_text(op->flags), detail, label, other_label;
    const struct cell cells[COUNT_OF(op_columns)] = {
        text_cell(traced->module->name),
        integer_cell(traced->rank),
        count_cell_if(traced->pid, traced->pid),
        count_cell_if(traced->thread, traced->thread),
        text_cell(op_kind_name(op->kind)),
        has_range || (op->kind == OP_SEEK && !op->error) ? integer_cell((int64_t)op->offset)
                                                         : text_cell(NULL),
        count_cell_if(has_range || op->kind == OP_TRUNCATE, op->length),
        count_cell(op->start),
        count_cell(op->end - op->start),
        count_cell_if(op->error, op->error),
        text_cell(op_error_name(op)),
        text_cell(flags.text),
        text_cell(detail_of(dumping->job, traced, &detail)),
        count_cell_if(op->call, op->call),
        text_cell(traced->parent ? traced->parent->name : NULL),
        count_cell_if(op->parent_call, op->parent_call),
        count_cell(dumping->job_number),
        text_cell(file_label(traced->file, traced->module, &label)),
        count_cell_if(op->handle, op->handle - 1),
        text_cell(traced->function),
        text_cell(traced->other_file ? file_label(traced->other_file, traced->module, &other_label)
                                     : NULL),
        text_cell(traced->site),
    };
    give_row(&dumping->rows, cells);
}

static void list_ops(struct dumping *dumping)
{
    dumping->has_failed = !each_op(dumping->job, list_op, dumping, &dumping->error);
}

const struct dump ops_dump = {"ops", COLUMNS(op_columns), .list_job = list_ops};
