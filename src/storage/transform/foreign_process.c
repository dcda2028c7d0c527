#include "storage/transform/foreign_process.h"

#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/text/text.h"
#include "launch/process/origin.h"
#include "storage/counters/selection.h"
#include "storage/record/record_id.h"
#include "storage/record/trace.h"
#include "storage/transform/excerpt.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    NOTES_LANE,
    NAMES_LANE,
    MARKS_LANE,
    FIRST_TRACE_LANE,
    STAGED_SIZE = 1 << 20,
};

struct foreign_thread {
    uint32_t lane;
    uint64_t latest; /* the moment of the last operation in that */
    struct op *ops;
    size_t count;
};

struct foreign_phase {
    const char *name;
    uint64_t thread;
    struct range time;
};

struct foreign_rename {
    uint64_t time;
    uint32_t source, target;
};

uint32_t foreign_process_file_number(struct foreign_process *process,
                                     const struct foreign_name *name)
{
    uintptr_t number = (uintptr_t)idmap_get(&process->numbers, (uintptr_t)name);
    if (number)
        return (uint32_t)number;
    *APPEND(process->files, process->file_count) = name;
    require_memory(idmap_put(&process->numbers, (uintptr_t)name, (void *)process->file_count));
    return (uint32_t)process->file_count;
}

static struct chunk_header next_header(struct foreign_process *process, uint16_t kind,
                                       uint32_t lane)
{
    while (process->lane_count <= max_u64(lane, MARKS_LANE))
        (void)APPEND(process->chunk_counts, process->lane_count);
    return (struct chunk_header){
        .kind = kind, lane, process->stream, process->chunk_counts[lane]++};
}

static uint64_t moment_of_op(const struct op *op)
{
    return moment_of(op->start, op->end);
}

/* They are nearly in order, and those of one microsecond must stay as they came. */
static void sort_ops(struct op ops[], size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct op op = ops[i];
        size_t place = i;
        for (; place > 0 && ops[place - 1].end > op.end; place--)
            ops[place] = ops[place - 1];
        ops[place] = op;
    }
}

/* Readers count on a lane being in order, so a step back in time begins another. */
static void write_ops(struct foreign_process *process, struct chunk_file *out,
                      struct foreign_thread *thread)
{
    if (thread->count == 0)
        return;
    sort_ops(thread->ops, thread->count);
    if (!thread->lane || moment_of_op(thread->ops) + 1 < thread->latest)
        thread->lane = (uint32_t)max_u64(process->lane_count, FIRST_TRACE_LANE);
    thread->latest = moment_of_op(&thread->ops[thread->count - 1]);
    chunk_file_write_ops(out, next_header(process, CHUNK_IO_TRACE, thread->lane), thread->ops,
                         thread->count);
    free(thread->ops);
    thread->ops = NULL;
    thread->count = 0;
}

static bool add_op(struct foreign_process *process, struct chunk_file *out, const struct op *op)
{
    struct foreign_thread *thread = idmap_get(&process->threads, op->thread);
    if (max_u64(process->threads.count + !thread, process->lane_count) > MOST_TRACED_THREADS)
        return false;
    if (!thread)
        require_memory(
            idmap_put(&process->threads, op->thread, thread = xcalloc(1, sizeof *thread)));
    *APPEND(thread->ops, thread->count) = *op;
    if (thread->count == TRACE_CHUNK_OPS)
        write_ops(process, out, thread);
    if (op->kind == OP_RENAME_FROM && op->length)
        *APPEND(process->renames, process->rename_count) =
            (struct foreign_rename){op->end, op->file, (uint32_t)op->length};
    return true;
}

bool foreign_process_add_call(struct foreign_process *process, struct chunk_file *out, struct op op,
                              const struct foreign_name *file)
{
    bool has_target = op.kind == OP_RENAME_FROM && op.length;
    op.flags |= has_target ? OP_IS_HALF : 0;
    struct op second = op;
    second.kind = OP_RENAME_TO;
    second.file = (uint32_t)op.length;
    second.length = op.file;
    second.offset = has_target && file->text ? record_id_of(file->text, strlen(file->text)) : 0;
    return add_op(process, out, &op) && (!has_target || add_op(process, out, &second));
}

void foreign_process_add_phase(struct foreign_process *process, const char *name, uint64_t thread,
                               struct range time)
{
    *APPEND(process->phases, process->phase_count) = (struct foreign_phase){name, thread, time};
}

void foreign_process_flush(struct foreign_process *process, struct chunk_file *out)
{
    size_t position = 0;
    for (struct foreign_thread *thread; (thread = idmap_next(&process->threads, &position));)
        write_ops(process, out, thread);
}

struct row_writer {
    struct foreign_process *process;
    struct chunk_file *out;
    uint16_t kind;
    uint32_t lane;
    size_t width;
};

static void write_rows(const struct row_writer *rows)
{
    if (rows->out->staged.size > 0)
        chunk_file_write_rows(rows->out, next_header(rows->process, rows->kind, rows->lane),
                              rows->width);
}

static void add_row(const struct row_writer *rows, const uint64_t fields[], const char *tail)
{
    chunk_file_stage_row(rows->out, fields, rows->width, tail, strlen(tail));
    if (rows->out->staged.size >= STAGED_SIZE)
        write_rows(rows);
}

static void write_names(struct foreign_process *process, struct chunk_file *out,
                        const char *const functions[], size_t function_count)
{
    const struct row_writer rows = {process, out, CHUNK_IO_NAMES, NAMES_LANE, NAME_WIDTH};
    for (size_t i = 0; process->file_count > 0 && i < function_count; i++)
        add_row(&rows, (uint64_t[NAME_WIDTH]){i + 1, [NAME_KIND] = NAMES_FUNCTION}, functions[i]);
    for (size_t i = 0; i < process->file_count; i++) {
        const struct foreign_name *name = process->files[i];
        char lost[40];
        snprintf(lost, sizeof lost, "<lost name %016" PRIx64 ">", name->hash);
        add_row(&rows, (uint64_t[NAME_WIDTH]){i + 1},
                name->text && *name->text ? name->text : lost);
    }
    for (size_t i = 0; i < process->rename_count; i++) {
        const struct foreign_rename *rename = &process->renames[i];
        add_row(&rows,
                (uint64_t[NAME_WIDTH]){rename->source, rename->time, rename->target, NAMES_RENAME},
                "");
    }
    write_rows(&rows);
}

/* Of two that begin together, the longer is around the other. */
static int compare_phases(const void *left, const void *right)
{
    const struct foreign_phase *a = left, *b = right;
    return a->time.start != b->time.start
               ? (a->time.start > b->time.start) - (a->time.start < b->time.start)
               : (a->time.end < b->time.end) - (a->time.end > b->time.end);
}

static void write_phases(struct foreign_process *process, struct chunk_file *out)
{
    const struct row_writer rows = {process, out, CHUNK_IO_MARKS, MARKS_LANE, WHOLE_MARK_WIDTH};
    struct enclosing {
        uint64_t end, depth;
        struct enclosing *outer;
    } *all = xcalloc(process->phase_count, sizeof *all);
    struct idmap innermost = {0};
    if (process->phase_count > 0)
        qsort(process->phases, process->phase_count, sizeof *process->phases, compare_phases);
    for (size_t i = 0; i < process->phase_count; i++) {
        const struct foreign_phase *phase = &process->phases[i];
        struct enclosing *outer = idmap_get(&innermost, phase->thread);
        while (outer && (outer->end < phase->time.end || outer->end <= phase->time.start))
            outer = outer->outer;
        all[i] = (struct enclosing){phase->time.end, outer ? outer->depth + 1 : 0, outer};
        require_memory(idmap_put(&innermost, phase->thread, &all[i]));
        add_row(&rows,
                (uint64_t[WHOLE_MARK_WIDTH]){
                    phase->thread, phase->time.start, [MARK_END] = phase->time.end, all[i].depth},
                phase->name);
    }
    write_rows(&rows);
    idmap_free(&innermost);
    free(all);
}

static void stage_number(struct chunk_file *out, const char *key, uint64_t number)
{
    chunk_file_stage_note(out, key, id_text(number).text);
}

void foreign_process_stage_notes(const struct foreign_process *process, struct chunk_file *out,
                                 const struct foreign_origin *origin)
{
    chunk_file_stage_note(out, NOTE_ROLE, ROLE_PROCESS);
    chunk_file_stage_note(out, NOTE_FOREIGN, origin->source);
    stage_number(out, NOTE_DATE, process->life.start);
    stage_number(out, NOTE_CLOCK, process->life.start);
    stage_number(out, NOTE_PID, process->pid);
    stage_number(out, NOTE_PARENT, process->parent_pid);
    stage_number(
        out, NOTE_JOB,
        checksum_of((uint64_t[]){origin->id, (uint64_t)process->rank}, 2 * sizeof origin->id));
    if (process->host && process->host->text)
        chunk_file_stage_note(out, NOTE_HOST, process->host->text);
    if (process->rank < 0)
        return;
    stage_number(out, NOTE_LAUNCH, origin->id);
    stage_number(out, NOTE_RANK, (uint64_t)process->rank);
    stage_number(out, NOTE_RANKS, origin->rank_count);
}

static void free_values(struct idmap *map)
{
    size_t position = 0;
    for (void *value; (value = idmap_next(map, &position));)
        free(value);
    idmap_free(map);
}

void foreign_process_end(struct foreign_process *process, struct chunk_file *out,
                         const char *const functions[], size_t function_count)
{
    chunk_file_write_rows(out, next_header(process, CHUNK_NOTES, NOTES_LANE), 0);
    foreign_process_flush(process, out);
    write_names(process, out, functions, function_count);
    write_phases(process, out);
    chunk_file_end_stream(out, process->stream,
                          &(struct ending){ENDING_FOREIGN, .time = process->life.end},
                          process->chunk_counts, process->lane_count);
    free_values(&process->threads);
    free_values(&process->positions);
    idmap_free(&process->numbers);
    free(process->files);
    free(process->chunk_counts);
    free(process->phases);
    free(process->renames);
}
