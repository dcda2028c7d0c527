/* A job's streams, and what their notes say about the job. */
#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "base/range.h"
#include "launch/process/origin.h"
#include "storage/read/capture.h"
#include "storage/record/pattern.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

void capture_extend(struct io_job *job, uint64_t end_date)
{
    job->end_date = max_u64(job->end_date, end_date);
    job->run_time = (double)(job->end_date - job->start_date) / NS_PER_SECOND;
}

/* Backwards, since a later mount hides an earlier one. */
static void read_mounts(struct io_job *job, const struct stream *stream)
{
    for (size_t i = stream->note_count; i-- > 0;) {
        const char *text = stream->notes[i].text, *tab = strchr(text, '\t');
        if (tab && strcmp(stream->notes[i].key, NOTE_MOUNT) == 0)
            io_job_add_mount(job, tab + 1, pool_copy(&job->pool, text, (size_t)(tab - text)));
    }
}

/* PBS has ids such as 1234.server. */
static void read_command(struct io_job *job, const struct stream *stream)
{
    char *command = stream_command(stream);
    job->command = pool_copy(&job->pool, command, strlen(command));
    free(command);
    job->user =
        stream_note(stream, NOTE_UID) ? (int64_t)stream_number(stream, NOTE_UID) : UNKNOWN_USER;
    job->id = strtoll(stream_note(stream, NOTE_JOB_ID) ?: "", NULL, 10)
                  ?: (int64_t)stream_number(stream, NOTE_PID);
}

static void read_facts(struct io_job *job, const struct stream *stream)
{
    struct capture *capture = job->capture;
    const char *path = capture->recording->paths[stream->chunks[0].file],
               *foreign = stream_note(stream, NOTE_FOREIGN),
               *excerpt = stream_note(stream, NOTE_EXCERPT);
    job->source = job->source ?: foreign && path_names_descriptor(path) ? foreign : path;
    capture->is_foreign |= foreign != NULL;
    job->lacks_alignment = capture->has_only_trace |= foreign || excerpt;
    if (excerpt)
        messages_add(&job->left_out, "all but the storage calls that were chosen by %s", excerpt);
    job->start_date = job->start_date ?: stream->date;
    if (!job->mount_count)
        read_mounts(job, stream);
    if (!*job->command && stream->date)
        read_command(job, stream);
    uint64_t duration;
    capture_extend(job, stream->date + (stream_duration(stream, &duration) ? duration : 0));
    if (!stream->has_ending || stream->is_copy || stream->ending.failure[0])
        job->incomplete |= 1 << MODULE_POSIX | 1 << MODULE_STDIO;
}

static int compare_streams(const void *left, const void *right)
{
    const struct captured_stream *a = left, *b = right;
    return a->rank != b->rank         ? (a->rank > b->rank) - (a->rank < b->rank)
           : a->process != b->process ? (a->process > b->process) - (a->process < b->process)
                                      : (a->stream > b->stream) - (a->stream < b->stream);
}

void capture_gather_streams(struct io_job *job)
{
    struct capture *capture = job->capture;
    const struct recording *recording = capture->recording;
    const struct recorded_job *facts = &recording->jobs[capture->number];
    job->rank_count = (int64_t)facts->rank_count;
    job->is_parallel = facts->is_launch && facts->rank_count > 1;
    if (facts->main_stream->date)
        read_command(job, facts->main_stream);
    for (const struct stream *stream = recording->streams;
         stream < recording->streams + recording->stream_count; stream++) {
        if (stream->job != capture->number)
            continue;
        read_facts(job, stream);
        if (stream->is_job)
            continue;
        const struct process *process = &recording->processes[stream->process];
        uint64_t shift = stream->date ? stream->date - job->start_date - stream->clock : 0;
        *APPEND(capture->streams, capture->stream_count) = (struct captured_stream){
            stream, (int64_t)process->rank, process->position, .shift = (int64_t)shift};
        if (stream == process->first)
            *APPEND(capture->processes, capture->process_count) = process;
        require_memory(idmap_put(&capture->hosts, process->rank,
                                 (char *)stream_note(stream, NOTE_HOST) ?: ""));
    }
    if (capture->stream_count > 0)
        qsort(capture->streams, capture->stream_count, sizeof *capture->streams, compare_streams);
}
