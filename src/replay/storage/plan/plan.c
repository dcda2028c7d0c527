#include "replay/storage/plan/plan.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "store/read/read_ahead.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = BLOCK_STEPS * sizeof(struct io_step),
};

bool plan_begin(struct plan *plan, uint32_t host, uint32_t host_count, struct error *error)
{
    *plan = (struct plan){host, host_count, .fd = file_temporary(error)};
    plan_add_path(plan, ""); /* which no call can use */
    return plan->fd >= 0;
}

void plan_add_step(struct plan *plan, struct planned_thread *thread, struct io_step step)
{
    if (thread->process->host != plan->host)
        return;
    *APPEND(thread->last_steps, thread->last_count) = step;
    if (step.kind == OP_READ)
        thread->longest_read = max_u64(thread->longest_read, step.length);
    if (step.kind == OP_WRITE)
        plan->longest_write = max_u64(plan->longest_write, step.length);
    if (thread->last_count < BLOCK_STEPS)
        return;
    errno = ENOSPC; /* what a short write means */
    if (pwrite(plan->fd, thread->last_steps, BLOCK_BYTES,
               (off_t)(plan->block_count * BLOCK_BYTES)) != BLOCK_BYTES)
        plan->write_failure = errno;
    *APPEND(thread->blocks, thread->block_count) = plan->block_count++;
    free(thread->last_steps);
    thread->last_steps = NULL;
    thread->last_count = 0;
}

bool plan_end(const struct plan *plan, struct error *error)
{
    errno = plan->write_failure;
    return !errno ||
           fail_errno(error, "cannot write the replay's plan to a temporary file in TMPDIR");
}

uint32_t plan_add_path(struct plan *plan, const char *path)
{
    size_t place = plan->paths.size;
    bytes_append_text(&plan->paths, path);
    require_memory(!plan->paths.failed && place < UINT32_MAX);
    return (uint32_t)place;
}

int plan_read_block(const struct plan *plan, const struct planned_thread *thread, size_t block,
                    struct io_step steps[BLOCK_STEPS])
{
    if (block < thread->block_count)
        return read_exactly(plan->fd, steps, BLOCK_BYTES, thread->blocks[block] * BLOCK_BYTES)
                   ? (int)BLOCK_STEPS
                   : -1;
    if (thread->last_count > 0)
        memcpy(steps, thread->last_steps, thread->last_count * sizeof *steps);
    return (int)thread->last_count;
}

void plan_free(struct plan *plan)
{
    for (size_t i = 0; i < plan->process_count; i++) {
        for (size_t k = 0; k < plan->processes[i]->thread_count; k++) {
            free(plan->processes[i]->threads[k]->blocks);
            free(plan->processes[i]->threads[k]->last_steps);
        }
        free(plan->processes[i]->threads);
    }
    free(plan->processes);
    free(plan->gates);
    free(plan->originals);
    bytes_free(&plan->paths);
    pool_free(&plan->pool);
    if (plan->fd >= 0)
        close(plan->fd);
}
