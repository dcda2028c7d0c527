#include "replay/storage/plan/planning.h"

#include "base/app/alloc.h"
#include "replay/storage/plan/joining.h"
#include "storage/counters/counter_rows.h"
#include "storage/counters/objects.h"
#include "storage/read/captured.h"
#include "storage/read/ops.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    STDIO_BUFFER_SIZE = 4096, /* for DFS, which has no streams */
};

struct reading {
    struct plan *plan;
    struct io_job *job;
    struct planning *planning;
    struct planner planner;
    struct joining joining;
    struct idmap processes, threads;
    struct planned_thread *latest;
    uint64_t turn, first_start;
};

/* Each of DAOS's containers is a folder. */
static const char *path_of(struct planner *planner, const struct job_file *file)
{
    while (planner->path_count <= file->position)
        *APPEND(planner->paths, planner->path_count) = NULL;
    if (planner->paths[file->position])
        return planner->paths[file->position];
    struct short_text label;
    char container[CONTAINER_TEXT_SIZE] = "";
    const char *name = file_label(file, module_with_id(MODULE_DFS), &label);
    char *path =
        file->object ? xformat("/%s/%s", container_text(file->object, container), name) : NULL;
    planner->paths[file->position] =
        path || name == label.text ? pool_copy(&planner->pool, path ?: name, strlen(path ?: name))
                                   : name;
    free(path);
    return planner->paths[file->position];
}

struct name *walk_to(struct planner *planner, const struct job_file *file, unsigned flags)
{
    return tree_walk(&planner->tree, path_of(planner, file), flags);
}

void add_timed_step(struct planner *planner, struct io_step step)
{
    step.file = planner->call->file->position;
    step.pause = planner->pause;
    planner->pause = 0;
    plan_add_step(planner->order.plan, planner->order.thread, step);
}

static void extend_life(struct lifetime *life, const struct op *op, uint64_t turn)
{
    bool is_new = range_is_empty(life->turns);
    *life =
        (struct lifetime){{is_new ? op->start : life->time.start, max_u64(life->time.end, op->end)},
                          {is_new ? turn : life->turns.start, turn + 1}};
}

static bool goes_by_name(struct planner *planner)
{
    const struct call *call = planner->call;
    switch (call->op.kind) {
    case OP_STAT:
    case OP_TRUNCATE:
    case OP_INQUIRE:
    case OP_CHANGE:
    case OP_LIST:
        return !call->op.handle && (call->op.error || (*call->function && !call->is_dfs) ||
                                    !descriptor_of_call(planner));
    default:
        return has_two_names(&call->op) || call->op.kind == OP_REMOVE || call->op.kind == OP_MKDIR;
    }
}

static bool is_lacking_in_dfs(unsigned kind)
{
    return kind == OP_SEEK || kind == OP_DUP || kind == OP_FLUSH || kind == OP_ALLOCATE ||
           kind == OP_ADVISE;
}

/* Transfers are counted before they are joined. */
static void plan_call(const struct call *call, void *context)
{
    struct reading *reading = context;
    struct planner *planner = &reading->planner;
    struct planned_thread *thread = planner->order.thread = call->thread;
    const struct op *op = &call->op;
    planner->call = call;
    planner->pause = range_size((struct range){
        range_is_empty(thread->life.turns) ? reading->first_start : thread->life.time.end,
        op->start});
    extend_life(&thread->life, op, reading->turn);
    extend_life(&thread->process->life, op, reading->turn++);
    bool is_planned =
        !(reading->planning->is_for_daos && is_lacking_in_dfs(op->kind)) &&
        (goes_by_name(planner) ? plan_call_on_name : plan_call_on_descriptor)(planner);
    if (!is_planned)
        call_sums_add(&reading->planning->doubts->unreplayable[op->kind],
                      op->error ? 0 : bytes_of(op), op->end - op->start);
    else if (op->kind >= DIRECTIONS)
        figures_add(&reading->planning->recorded, call->file->position,
                    op->kind == OP_RENAME_TO ? OP_RENAME_FROM : op->kind, 0, op->end - op->start);
}

static struct planned_process *process_of(struct reading *reading, const struct traced_op *traced)
{
    struct plan *plan = reading->plan;
    uint64_t key = traced->stream ? traced->process : (uint64_t)traced->rank;
    struct planned_process *process = idmap_get(&reading->processes, key);
    if (process)
        return process;
    uint64_t ranks = max_u64((uint64_t)reading->job->rank_count, 1),
             rank = (uint64_t)traced->rank % ranks;
    process = *APPEND(plan->processes, plan->process_count) =
        pool_take(&plan->pool, sizeof *process);
    *process = (struct planned_process){traced->rank, traced->pid,
                                        .host = (uint32_t)(rank * plan->host_count / ranks)};
    require_memory(idmap_put(&reading->processes, key, process));
    return process;
}

/* Calls that are held back must not come after the start of one that waits for their thread's end.
 */
static struct planned_thread *thread_of(struct reading *reading, const struct traced_op *traced)
{
    struct planned_process *process = process_of(reading, traced);
    if (reading->latest && reading->latest->process == process &&
        reading->latest->id == traced->thread)
        return reading->latest;
    uint64_t key = checksum_of((uint64_t[]){(uintptr_t)process, traced->thread}, 2 * sizeof key);
    struct planned_thread *thread = idmap_get(&reading->threads, key);
    if (!thread) {
        joining_flush(&reading->joining);
        thread = *APPEND(process->threads, process->thread_count) =
            pool_take(&reading->plan->pool, sizeof *thread);
        *thread = (struct planned_thread){process, traced->thread,
                                          .number = (uint32_t)++reading->plan->thread_count};
        require_memory(idmap_put(&reading->threads, key, thread));
    }
    return reading->latest = thread;
}

static bool is_below(const char *name, const char *folder)
{
    return strncmp(name, folder, strlen(folder)) == 0;
}

/* A recording has only those devices that hold data, which a file can stand in for. */
static bool is_no_storage(const struct reading *reading, const struct job_file *file)
{
    const char *name = file->name ?: "";
    bool is_own = reading->job->capture && !reading->job->capture->is_foreign;
    return file->is_pipe || is_below(name, "<STD") || strcmp(name, RING_NAME) == 0 ||
           (!file->object &&
            (is_below(name, "/proc/") || is_below(name, "/sys/") ||
             (!is_own && is_below(name, "/dev/") && !is_below(name, "/dev/shm/"))));
}

/* Those of the layers above are replayed as what they did beneath, and so are those of a library
 * that turns POSIX's calls into DFS's. A rename is listed twice. */
static bool is_stood_for(const struct reading *reading, const struct traced_op *traced)
{
    const struct op *op = &traced->op;
    enum module_id module = traced->module->id,
                   parent = op->parent_call && traced->parent ? traced->parent->id : 0;
    bool is_replayed = module == MODULE_POSIX || module == MODULE_STDIO || module == MODULE_DFS ||
                       (module == MODULE_DAOS && parent != MODULE_DFS) ||
                       (module == MODULE_MPIIO && reading->planning->doubts->uses_mpiio_trace);
    return !is_replayed || parent == MODULE_POSIX || parent == MODULE_STDIO ||
           op->kind == OP_FILENO || op->kind == OP_FDOPEN || op->kind >= OP_KIND_COUNT ||
           (op->flags & OP_IS_INLINE && op->kind != OP_FLUSH &&
            (op->kind >= DIRECTIONS || op->length == 0)) ||
           (op->kind == OP_RENAME_TO && traced->other_file && !traced->other_file->is_left_out);
}

/* Gives where it is counted if it is left out, or else NULL. */
static struct call_sums *omission_of(const struct reading *reading, const struct traced_op *traced)
{
    const struct op *op = &traced->op;
    struct replay_doubts *doubts = reading->planning->doubts;
    bool is_of_mapping = op->kind == OP_MMAP || op->kind == OP_MUNMAP ||
                         (traced->function && (strstr(traced->function, "msync") ||
                                               strstr(traced->function, "madvise")));
    bool lacks_details =
        op->flags & OP_IS_UNFINISHED ||
        (op->kind < DIRECTIONS &&
         (op->error || op->offset > INT64_MAX / 2 || op->length > INT64_MAX / 2)) ||
        (traced->module->id == MODULE_DFS && (op->kind == OP_TRUNCATE || op->kind == OP_FSYNC));
    return traced->module->id == MODULE_DAOS      ? &doubts->objects
           : is_no_storage(reading, traced->file) ? &doubts->others_files
           : is_of_mapping                        ? &doubts->mappings
           : lacks_details                        ? &doubts->unreplayable[op->kind]
                                                  : NULL;
}

static void take_op(const struct traced_op *traced, void *context)
{
    struct reading *reading = context;
    struct planning *planning = reading->planning;
    const struct op *op = &traced->op;
    if (is_stood_for(reading, traced))
        return;
    struct call_sums *omitted = omission_of(reading, traced);
    if (omitted) {
        call_sums_add(omitted,
                      op->kind == OP_MMAP ? op->length
                      : op->error         ? 0
                                          : bytes_of(op),
                      op_time(op));
        return;
    }
    reading->first_start = reading->plan->thread_count ? reading->first_start : op->start;
    planning->recorded->elapsed = max_u64(
        planning->recorded->elapsed, range_size((struct range){reading->first_start, op->end}));
    planning->doubts->asynchronous += (op->flags & OP_IS_ASYNC) != 0;
    bool is_dropped = planning->what_if.drops_syncs && is_sync(op->kind) && op->kind != OP_FLUSH;
    if (op->kind < DIRECTIONS || is_dropped)
        figures_add(&planning->recorded, traced->file->position, op->kind, bytes_of(op),
                    op_time(op));
    if (is_dropped)
        return;
    bool is_stdio = traced->module->id == MODULE_STDIO;
    struct call call = {*op,
                        thread_of(reading, traced),
                        traced->file,
                        traced->other_file,
                        traced->function ?: "",
                        is_stdio && !planning->is_for_daos,
                        traced->module->id == MODULE_DFS || (is_stdio && planning->is_for_daos)};
    call.op.kind = op->kind == OP_OTHER ? OP_INQUIRE : op->kind;
    uint64_t size = max_u64(planning->what_if.buffer_size,
                            is_stdio && planning->is_for_daos ? STDIO_BUFFER_SIZE : 0);
    if (size || reading->joining.by_file.count)
        joining_add(&reading->joining, &call, size);
    else
        plan_call(&call, reading);
}

/* A log's operations come by file and rank. */
struct logged_op {
    uint64_t start, end, offset, length, thread;
    const struct job_file *file;
    int32_t rank;
    uint8_t kind, module;
};

struct logged_ops {
    struct logged_op *items;
    size_t count;
    bool has_posix;
};

static void keep_logged_op(const struct traced_op *traced, void *context)
{
    struct logged_ops *ops = context;
    const struct op *op = &traced->op;
    ops->has_posix |= traced->module->id == MODULE_POSIX;
    if (traced->module->id == MODULE_POSIX || !ops->has_posix)
        *APPEND(ops->items, ops->count) = (struct logged_op){op->start,
                                                             op->end,
                                                             op->offset,
                                                             op->length,
                                                             traced->thread,
                                                             traced->file,
                                                             (int32_t)traced->rank,
                                                             op->kind,
                                                             (uint8_t)traced->module->id};
}

/* Within one tick of its clock, a file is written before it is read, and from its start. */
static int compare_logged_ops(const void *left, const void *right)
{
    const struct logged_op *a = left, *b = right;
    return a->end != b->end         ? (a->end > b->end) - (a->end < b->end)
           : a->kind != b->kind     ? b->kind - a->kind
           : a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                    : a->rank - b->rank;
}

static bool read_log(struct reading *reading, struct error *error)
{
    struct logged_ops ops = {0};
    bool is_read = each_op(reading->job, keep_logged_op, &ops, error);
    if (ops.count > 0)
        qsort(ops.items, ops.count, sizeof *ops.items, compare_logged_ops);
    reading->planning->doubts->uses_mpiio_trace = ops.count > 0 && !ops.has_posix;
    for (size_t i = 0; i < ops.count; i++) {
        const struct logged_op *op = &ops.items[i];
        take_op(&(struct traced_op){{op->start, op->end, op->offset, op->length, .kind = op->kind},
                                    module_with_id(op->module),
                                    op->file,
                                    op->rank,
                                    .thread = op->thread,
                                    .function = "pread"},
                reading);
    }
    free(ops.items);
    return is_read;
}

bool plan_job(struct plan *plan, struct io_job *job, struct planning *planning, struct error *error)
{
    struct reading reading = {plan, job, planning, .planner = {planning, .order.plan = plan},
                              .joining.take = plan_call};
    struct planner *planner = &reading.planner;
    reading.joining.context = &reading;
    reading.joining.keeps_open = planning->what_if.keeps_open;
    planner->contents.tree = &planner->tree;
    planner->descriptors.order = &planner->order;
    tree_begin(&planner->tree, &planner->order, planning->is_for_daos);
    planning->recorded = figures_new(job->file_count);
    plan->is_parallel = job->is_parallel || (job->ranks_left_out && !job->capture);
    bool is_read =
        job->capture ? each_op(job, take_op, &reading, error) : read_log(&reading, error);
    joining_flush(&reading.joining);
    planning->doubts->repairs = planner->tree.repairs;
    tree_end(&planner->tree);
    joining_free(&reading.joining);
    descriptors_end(&planner->descriptors);
    contents_free(&planner->contents);
    ordering_free(&planner->order);
    idmap_free(&planner->idle);
    idmap_free(&planner->heirlooms);
    idmap_free(&reading.processes);
    idmap_free(&reading.threads);
    free(planner->paths);
    pool_free(&planner->pool);
    return is_read && plan_end(plan, error);
}
