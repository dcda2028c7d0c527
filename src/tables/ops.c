#include "storage/read/ops.h"
#include "base/app/alloc.h"
#include "storage/counters/objects.h"
#include "tables/dump.h"

#include <inttypes.h>

enum op_column {
    MODULE,
    RANK,
    PROCESS,
    THREAD,
    OPERATION,
    OFFSET,
    LENGTH,
    START,
    DURATION,
    ERRNO,
    ERROR,
    FLAGS,
    DETAIL,
    CALL,
    PARENT,
    PARENT_CALL,
    JOB,
    FILE_NAME,
    HANDLE,
    FUNCTION,
    OTHER_FILE,
    SITE,
    OP_COLUMNS,
};

static const struct column op_columns[OP_COLUMNS] = {
    {"module", LABELS},       {"rank", NUMBERS},   {"process", NUMBERS}, {"thread", NUMBERS},
    {"operation", LABELS},    {"offset", NUMBERS}, {"length", NUMBERS},  {"start_ns", NUMBERS},
    {"duration_ns", NUMBERS}, {"errno", NUMBERS},  {"error", LABELS},    {"flags", LABELS},
    {"detail", LABELS},       {"call", NUMBERS},   {"parent", LABELS},   {"parent_call", NUMBERS},
    {"job", NUMBERS},         {"file", LABELS},    {"handle", NUMBERS},  {"function", LABELS},
    {"other_file", LABELS},   {"site", LABELS},
};

/* An operation is mostly like the one before it, so only the cells that differ are made anew. */
struct listing {
    struct dumping *dumping;
    struct traced_op latest;
    struct cell cells[OP_COLUMNS];
    uint32_t changes;
    struct short_text flags, detail, label, other_label;
};

static void set(struct listing *listing, enum op_column column, struct cell cell)
{
    listing->cells[column] = cell;
    listing->changes |= 1U << column;
}

static const char *flags_text(unsigned flags, struct short_text *scratch)
{
    static const char *const names[] = {"approximate", "inline", "async",  "half",
                                        "unfinished",  "late",   "untimed"};
    char *end = stpcpy(scratch->text, "");
    for (size_t bit = 0; flags && bit < COUNT_OF(names); bit++)
        if (flags >> bit & 1)
            end = stpcpy(stpcpy(end, end == scratch->text ? "" : " "), names[bit]);
    return scratch->text;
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

static void set_caller(struct listing *listing, const struct traced_op *traced)
{
    set(listing, RANK, integer_cell(traced->rank));
    set(listing, PROCESS, count_cell_if(traced->pid, traced->pid));
    set(listing, THREAD, count_cell_if(traced->thread, traced->thread));
}

static void set_file(struct listing *listing, const struct traced_op *traced)
{
    set(listing, MODULE, text_cell(traced->module->name));
    set(listing, FILE_NAME, text_cell(file_label(traced->file, traced->module, &listing->label)));
}

static bool is_same_kind(const struct traced_op *a, const struct traced_op *b)
{
    return a->op.kind < DIRECTIONS && a->op.kind == b->op.kind && a->op.error == b->op.error &&
           a->op.flags == b->op.flags && a->op.variant == b->op.variant && a->module == b->module &&
           a->parent == b->parent && a->function == b->function;
}

static void set_kind(struct listing *listing, const struct traced_op *traced)
{
    const struct op *op = &traced->op;
    const struct job_file *other = traced->other_file;
    set(listing, OPERATION, text_cell(op_kind_name(op->kind)));
    set(listing, ERRNO, count_cell_if(op->error && op->error != UNKNOWN_ERROR, op->error));
    set(listing, ERROR, text_cell(op_error_name(op)));
    set(listing, FLAGS, text_cell(flags_text(op->flags, &listing->flags)));
    set(listing, DETAIL, text_cell(detail_of(listing->dumping->job, traced, &listing->detail)));
    set(listing, PARENT, text_cell(traced->parent ? traced->parent->name : NULL));
    set(listing, FUNCTION, text_cell(traced->function));
    set(listing, OTHER_FILE,
        text_cell(other ? file_label(other, traced->module, &listing->other_label) : NULL));
}

static void set_amounts(struct listing *listing, const struct op *op)
{
    bool has_range = op->kind < DIRECTIONS || op->kind == OP_MMAP || op->kind == OP_ALLOCATE ||
                     op->kind == OP_MUNMAP || op->kind == OP_SYNC || op->kind == OP_LOCK ||
                     op->kind == OP_ADVISE;
    set(listing, OFFSET,
        has_range || (op->kind == OP_SEEK && !op->error) ? integer_cell((int64_t)op->offset)
                                                         : text_cell(NULL));
    if (op->length != listing->latest.op.length || listing->changes >> OPERATION & 1)
        set(listing, LENGTH, count_cell_if(has_range || op->kind == OP_TRUNCATE, op->length));
    set(listing, START, count_cell(op->start));
    set(listing, DURATION, count_cell(op->end - op->start));
}

static void list_op(const struct traced_op *traced, void *context)
{
    struct listing *listing = context;
    const struct traced_op *latest = &listing->latest;
    const struct op *op = &traced->op;
    struct dumping *dumping = listing->dumping;
    if (traced->rank != latest->rank || traced->pid != latest->pid ||
        traced->thread != latest->thread)
        set_caller(listing, traced);
    if (traced->file != latest->file || traced->module != latest->module)
        set_file(listing, traced);
    if (!is_same_kind(traced, latest))
        set_kind(listing, traced);
    if (op->call != latest->op.call || op->parent_call != latest->op.parent_call) {
        set(listing, CALL, count_cell_if(op->call, op->call));
        set(listing, PARENT_CALL, count_cell_if(op->parent_call, op->parent_call));
    }
    if (op->handle != latest->op.handle)
        set(listing, HANDLE, count_cell_if(op->handle, op->handle - 1));
    if (traced->site != latest->site)
        set(listing, SITE, text_cell(traced->site));
    set_amounts(listing, op);
    give_changes(&dumping->rows, listing->cells, listing->changes);
    listing->latest = *traced;
    listing->changes = 0;
    dumping->job->is_abandoned = dumping->input->is_abandoned;
}

static void list_ops(struct dumping *dumping)
{
    struct listing listing = {dumping, .cells[RANK] = integer_cell(0),
                              .cells[JOB] = count_cell(dumping->job_number), .changes = UINT32_MAX};
    dumping->has_failed = !each_op(dumping->job, list_op, &listing, &dumping->error);
}

const struct dump ops_dump = {"ops", COLUMNS(op_columns), .list_job = list_ops};
