#include "replay/storage/recording.h"

#include "base/app/alloc.h"
#include "storage/counters/objects.h"
#include "storage/transform/foreign_process.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"
#include "store/read/read_ahead.h"

#include <stdlib.h>

enum {
    HEAD_SIZE = offsetof(struct call_block, ops),
};

struct writing {
    const struct storage_replay *replay;
    const struct io_job *job;
    struct chunk_file out;
    struct foreign_process *processes;
    struct foreign_name *names;
    struct pool pool;
};

/* Past the last, it has no calls. */
static void read_block(int fd, uint64_t *offset, struct call_block *block)
{
    if (!read_exactly(fd, block, HEAD_SIZE, *offset))
        block->count = 0;
    else if (!read_exactly(fd, block->ops, block->count * sizeof(struct op), *offset + HEAD_SIZE))
        abandon_replay("read its calls back");
    *offset += HEAD_SIZE + block->count * sizeof(struct op);
}

static const struct foreign_name *name_of(struct writing *work, uint64_t number)
{
    struct foreign_name *name = &work->names[number - 1];
    if (!name->text) {
        struct short_text scratch;
        const char *label =
            file_label(work->job->files[number - 1], module_with_id(MODULE_DFS), &scratch);
        name->text = pool_copy(&work->pool, label, strlen(label));
    }
    return name;
}

static void add_op(struct writing *work, struct foreign_process *process, struct op op)
{
    const struct foreign_name *name = name_of(work, op.file);
    op.start += work->replay->date;
    op.end += work->replay->date;
    op.file = foreign_process_file_number(process, name);
    process->life = (struct range){min_u64(process->life.start ?: op.start, op.start),
                                   max_u64(process->life.end, op.end)};
    if (has_two_names(&op) && op.length)
        op.length = foreign_process_file_number(process, name_of(work, op.length));
    foreign_process_add_call(process, &work->out, op, name);
}

static void send_blocks(const struct storage_replay *replay, struct call_block *block)
{
    uint64_t offset = 0;
    do {
        read_block(replay->log_fd, &offset, block);
        hosts_send(0, block, sizeof *block);
    } while (block->count > 0);
}

static void take_blocks(struct writing *work, uint32_t host, struct call_block *block)
{
    uint64_t offset = 0;
    do {
        if (host == 0)
            read_block(work->replay->log_fd, &offset, block);
        else
            hosts_receive(host, block, sizeof *block);
        for (size_t i = 0; i < block->count; i++)
            add_op(work, &work->processes[block->process], block->ops[i]);
        if (block->count > 0)
            foreign_process_flush(&work->processes[block->process], &work->out);
    } while (block->count > 0);
}

static void write_processes(struct writing *work, struct call_block *block)
{
    const struct storage_replay *replay = work->replay;
    const struct plan *plan = &replay->plan;
    const struct foreign_origin origin = {work->job->source, random_id(),
                                          (uint64_t)work->job->rank_count};
    for (size_t i = 0; i < plan->process_count; i++)
        work->processes[i] =
            (struct foreign_process){.stream = random_id(),
                                     .pid = i + 1,
                                     .rank = plan->is_parallel ? plan->processes[i]->rank : -1};
    for (uint32_t host = 0; host < replay->hosts.count; host++)
        take_blocks(work, host, block);
    for (size_t i = 0; i < plan->process_count; i++) {
        struct foreign_process *process = &work->processes[i];
        const char *const command[] = {"weft", "replay", origin.source, "--storage",
                                       replay->request.place};
        process->life = process->life.end ? process->life : range_at(replay->date, 0);
        foreign_process_stage_notes(process, &work->out, &origin);
        for (size_t k = 0; k < COUNT_OF(command); k++)
            chunk_file_stage_note(&work->out, NOTE_ARGUMENT, command[k]);
        foreign_process_end(process, &work->out, NULL, 0);
    }
}

void storage_replay_write(const struct storage_replay *replay, const struct io_job *job, FILE *out)
{
    struct call_block *block = xcalloc(1, sizeof *block);
    struct writing work = {replay, job, .out.stream = out};
    if (replay->hosts.own == 0) {
        work.processes = xcalloc(replay->plan.process_count, sizeof *work.processes);
        work.names = xcalloc(job->file_count, sizeof *work.names);
        write_processes(&work, block);
    } else {
        send_blocks(replay, block);
    }
    chunk_file_free(&work.out);
    pool_free(&work.pool);
    free(work.processes);
    free(work.names);
    free(block);
}
