#include "storage/read/gaps/family.h"

#include "base/app/alloc.h"
#include "storage/record/books.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

enum {
    NAMED_PROGRAMS = 3,
};

struct search {
    struct io_job *job;
    struct relative *relatives;
    struct idmap by_pid; /* the first stream of the latest process so far, in any job */
    bool is_complete;    /* no process may still be on its way into the recording */
    struct silence {
        const char *program;
        const struct stream *parent;
        uint64_t count;
    } silences[NAMED_PROGRAMS + 1];
};

static uint64_t key_of(const struct stream *stream, uint64_t pid)
{
    const char *host = stream_note(stream, NOTE_HOST) ?: "";
    return checksum_of(host, strlen(host)) + pid;
}

static uint64_t end_date(const struct process *process)
{
    uint64_t duration;
    return stream_duration(process->last, &duration) ? process->last->date + duration : 0;
}

static void find_parent(struct search *search, const struct stream *first, uint64_t job_pid)
{
    const struct recording *recording = search->job->capture->recording;
    const struct process *process = &recording->processes[first->process];
    uint64_t parent_pid = stream_number(first, NOTE_PARENT);
    const struct stream *found = idmap_get(&search->by_pid, key_of(first, parent_pid));
    const struct process *parent =
        found && found->job == first->job ? &recording->processes[found->process] : NULL;
    struct relative *own = &search->relatives[process->position];
    bool was_outlived = parent && parent->last->ending.kind != ENDING_UNSEEN &&
                        parent->last->ending.kind != ENDING_EXEC &&
                        end_date(parent) < end_date(process);
    own->parent = parent && !was_outlived ? parent->position : NO_PARENT;
    own->is_root =
        !parent && (job_pid ? parent_pid == job_pid : first->is_in_launch || !process->position);
    if (parent)
        search->relatives[parent->position].heard_children++;
}

static void note_silence(struct search *search, const struct stream *parent, const char *program)
{
    struct silence *silence = search->silences;
    while (silence < search->silences + NAMED_PROGRAMS && silence->count &&
           strcmp(silence->program, program) != 0)
        silence++;
    *silence = (struct silence){program, silence->parent ?: parent, silence->count + 1};
}

/* Of the shells of `system` and `popen` only the number is known. */
static void check_starts(struct search *search, const struct captured_stream *captured)
{
    const struct stream *stream = captured->stream;
    struct relative *own = &search->relatives[captured->process];
    uint64_t own_pid = stream_number(stream, NOTE_PID), unnumbered = 0;
    bool has_successor = search->job->capture->processes[captured->process]->last != stream;
    bool awaits_own_start = stream->ending.kind == ENDING_EXEC;
    for (size_t i = stream->note_count; i-- > 0;) {
        if (strcmp(stream->notes[i].key, NOTE_STARTED) != 0)
            continue;
        char *name = stream->notes[i].text;
        uint64_t pid = strtoull(name, &name, 10), fate = strtoull(name, &name, 10);
        name = *name ? name + 1 : "a program";
        if (pid == own_pid && !awaits_own_start)
            continue;
        awaits_own_start &= pid != own_pid;
        const struct stream *child = pid ? idmap_get(&search->by_pid, key_of(stream, pid)) : NULL;
        bool is_heard =
            pid == own_pid ? has_successor : child || (!pid && ++unnumbered <= own->heard_children);
        own->has_exempt_child |= (fate == CHILD_IS_EXEMPT && !is_heard) ||
                                 (child && child->job != stream->job) ||
                                 (fate == CHILD_IS_EXPECTED && !is_heard && !search->is_complete);
        if (is_heard || fate == CHILD_IS_EXEMPT)
            continue;
        own->silent_children++;
        own->silent_name = name;
        if (fate == CHILD_IS_EXPECTED && search->is_complete)
            note_silence(search, stream, name);
    }
}

static void state_silences(struct search *search)
{
    for (size_t i = 0; i <= NAMED_PROGRAMS && search->silences[i].count; i++) {
        const struct silence *silence = &search->silences[i];
        messages_add(&search->job->gaps,
                     "%s started %s%s%s, which was never heard from: it ran in a chroot or a "
                     "sandbox, could not write, or had hardly begun",
                     stream_name(silence->parent).text,
                     i == NAMED_PROGRAMS ? "another program" : silence->program,
                     silence->count > 1 ? " " : "",
                     silence->count > 1 ? count_text(silence->count, "time").text : "");
    }
}

struct relative *family_find(struct io_job *job)
{
    const struct capture *capture = job->capture;
    const struct recording *recording = capture->recording;
    const struct stream *main_stream = recording->jobs[capture->number].main_stream;
    uint64_t job_pid = main_stream->is_job && !main_stream->is_in_launch
                           ? stream_number(main_stream, NOTE_PID)
                           : 0;
    struct search search = {job, xcalloc(capture->process_count + 1, sizeof *search.relatives),
                            .is_complete = recording->damage.count == 0};
    for (const struct stream *stream = recording->streams;
         stream < recording->streams + recording->stream_count; stream++) {
        bool is_ours = stream->job == capture->number;
        search.is_complete &=
            !is_ours || (!stream->is_copy && !stream_note(stream, NOTE_OUTLIVED_BY));
        if (stream->is_job || recording->processes[stream->process].first != stream ||
            (!is_ours && (stream->date < job->start_date || stream->date > job->end_date)))
            continue;
        if (is_ours)
            find_parent(&search, stream, job_pid);
        require_memory(idmap_put(&search.by_pid, key_of(stream, stream_number(stream, NOTE_PID)),
                                 (void *)stream));
    }
    for (size_t i = 0; i < capture->stream_count; i++)
        check_starts(&search, &capture->streams[i]);
    state_silences(&search);
    idmap_free(&search.by_pid);
    return search.relatives;
}
