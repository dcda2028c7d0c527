#include "formats/dftracer/job.h"

#include "base/app/alloc.h"
#include "base/text/secrets.h"
#include "base/text/text.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"

#include <stdlib.h>

enum {
    LONGEST_COMMAND = 64 << 10,
};

/* DFTracer joins the arguments with semicolons, and earlier did so with spaces. */
static void stage_command(struct foreign_job *job, const char *command)
{
    struct masker masker = {0};
    char *copy = xstrndup(command, LONGEST_COMMAND), *rest = copy;
    const char *separator = strchr(command, ';') ? ";" : " ";
    for (const char *argument; (argument = strsep(&rest, separator));) {
        char *masked = xcalloc(1, masked_size(strlen(argument)));
        mask_argument(&masker, argument, masked, masked_size(strlen(argument)));
        if (*argument)
            chunk_file_stage_note(&job->out, NOTE_ARGUMENT, masked);
        free(masked);
    }
    free(copy);
}

static void stage_gaps(struct foreign_job *job)
{
    uint64_t unended = 0;
    for (size_t i = 0; i < job->process_count; i++)
        unended += job->processes[i]->has_start && !job->processes[i]->has_end;
    const struct {
        uint64_t count;
        const char *before, *noun, *after;
    } gaps[] = {
        {job->doubts.outcomes, "the outcome of", "call", ", and those count as having succeeded"},
        {job->doubts.sizes, "the size of", "transfer", ", and those count as 0 B"},
        {job->unnamed_calls, "the file of", "call", ": DFTRACER_INC_METADATA=1 records it"},
        {job->shared_hashes, "a hash of its own for", "name",
         ", so calls on files that share one may be mixed up"},
        {unended, "the end of", "process", ", whose last calls may be missing"},
        {job->summaries, "the single events behind", "counter", ", which weft does not read"},
    };
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        char *text = xformat("DFTracer's trace lacks %s %s%s", gaps[i].before,
                             count_text(gaps[i].count, gaps[i].noun).text, gaps[i].after);
        if (gaps[i].count)
            chunk_file_stage_note(&job->out, NOTE_GAP, text);
        free(text);
    }
}

static uint64_t key_of(const struct foreign_process *process, uint64_t pid)
{
    const char *host = process->host ? process->host->text ?: "" : "";
    return checksum_of(host, strlen(host)) + pid;
}

static int compare_starts(const void *left, const void *right)
{
    const struct foreign_process *a = *(struct foreign_process *const *)left,
                                 *b = *(struct foreign_process *const *)right;
    return (a->life.start > b->life.start) - (a->life.start < b->life.start);
}

/* A forked child has its parent's rank and command. */
static void inherit(struct foreign_job *job)
{
    struct idmap by_pid = {0};
    qsort(job->processes, job->process_count, sizeof(struct foreign_process *), compare_starts);
    for (size_t i = 0; i < job->process_count; i++) {
        struct foreign_process *process = job->processes[i];
        const struct foreign_process *parent =
            idmap_get(&by_pid, key_of(process, process->parent_pid));
        if (parent && process->parent_pid) {
            process->rank = process->rank < 0 ? parent->rank : process->rank;
            process->command = process->command ?: parent->command;
        }
        require_memory(idmap_put(&by_pid, key_of(process, process->pid), process));
    }
    idmap_free(&by_pid);
}

void foreign_job_end(struct foreign_job *job)
{
    const struct foreign_origin origin = {job->source, random_id(), job->rank_count};
    if (job->process_count > 0) {
        inherit(job);
        stage_gaps(job);
    }
    for (size_t i = 0; i < job->process_count; i++) {
        const struct foreign_name *command = job->processes[i]->command;
        foreign_process_stage_notes(job->processes[i], &job->out, &origin);
        if (command && command->text)
            stage_command(job, command->text);
        foreign_process_end(job->processes[i], &job->out, job->functions, job->function_count);
    }
    free(job->processes);
    free(job->functions);
    chunk_file_free(&job->out);
}
