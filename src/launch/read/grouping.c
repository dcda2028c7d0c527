#include "launch/read/grouping.h"

#include "base/app/alloc.h"
#include "base/app/pool.h"
#include "base/containers/idmap.h"
#include "launch/process/origin.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <stdlib.h>

/* One rank of one launch: a leader, and all that it started. */
struct led_rank {
    uint64_t launch, rank, size;
    uint64_t job_key; /* MPI's, or one that is made from the launch's; 0 until then */
    int64_t offset;
    uint64_t error;
    bool is_measured, is_kept; /* its calendar: against rank 0's; by a time service */
};

struct grouping {
    struct recording *recording;
    struct idmap ranks; /* by leader */
    struct pool pool;
};

static uint64_t key_of(uint64_t a, uint64_t b, uint64_t c)
{
    return checksum_of((uint64_t[]){a, b, c}, 3 * sizeof a);
}

static uint64_t host_key(const struct stream *stream)
{
    const char *host = stream_note(stream, NOTE_HOST);
    return host ? checksum_of(host, strlen(host)) : 0;
}

/* The clocks are measured at the start and at the end, and what they drifted adds to the error. */
static void read_measurement(struct led_rank *rank, char *text)
{
    rank->job_key = strtoull(text, &text, 10);
    int64_t offset = strtoll(text, &text, 10);
    uint64_t error = strtoull(text, &text, 10), drift = (uint64_t)offset - (uint64_t)rank->offset;
    rank->error = rank->is_measured ? max_u64(rank->error, error + min_u64(drift, -drift)) : error;
    rank->offset = rank->is_measured ? rank->offset : offset;
    rank->is_measured = true;
}

/* MPI's word on the rank comes after the launcher's, and counts. */
static void read_rank(struct grouping *work, struct stream *stream)
{
    uint64_t launch = stream_number(stream, NOTE_LAUNCH);
    if (!launch || stream->job == NO_JOB)
        return;
    struct led_rank *rank = idmap_get(&work->ranks, stream->owner);
    bool is_new = !rank, may_correct = is_new || stream_note(stream, NOTE_MPI);
    if (is_new)
        require_memory(
            idmap_put(&work->ranks, stream->owner, rank = pool_take(&work->pool, sizeof *rank)));
    rank->launch = launch;
    for (const struct note *note = stream->notes; note < stream->notes + stream->note_count;
         note++) {
        if (may_correct && strcmp(note->key, NOTE_RANK) == 0)
            rank->rank = min_u64(strtoull(note->text, NULL, 10), INT32_MAX - 1);
        else if (may_correct && strcmp(note->key, NOTE_RANKS) == 0)
            rank->size = min_u64(strtoull(note->text, NULL, 10), INT32_MAX);
        else if (strcmp(note->key, NOTE_MPI_CLOCK) == 0)
            read_measurement(rank, note->text);
        else if (!rank->is_measured && strcmp(note->key, NOTE_DATE_ERROR) == 0)
            rank->is_kept = parse_count(note->text, &rank->error);
    }
    stream->is_in_launch = true;
}

static struct led_rank *rank_of(const struct grouping *work, const struct stream *stream)
{
    return stream->is_in_launch ? idmap_get(&work->ranks, stream->owner) : NULL;
}

static int compare_streams(const void *left, const void *right)
{
    const struct stream *a = *(struct stream *const *)left, *b = *(struct stream *const *)right;
    return a->date != b->date ? (a->date > b->date) - (a->date < b->date)
                              : (a->id > b->id) - (a->id < b->id);
}

static void put_in_order(struct grouping *work)
{
    struct recording *recording = work->recording;
    size_t count = recording->stream_count;
    struct stream **order = xcalloc(count, sizeof(struct stream *)),
                  *ordered = xcalloc(count, sizeof *ordered);
    for (size_t i = 0; i < count; i++) {
        const struct led_rank *rank = rank_of(work, order[i] = &recording->streams[i]);
        order[i]->date += rank && order[i]->date ? (uint64_t)rank->offset : 0;
        order[i]->rank = rank ? rank->rank : 0;
    }
    qsort(order, count, sizeof(struct stream *), compare_streams);
    for (size_t i = 0; i < count; i++)
        ordered[i] = *order[i];
    free(order);
    free(recording->streams);
    recording->streams = ordered;
}

/* A rank that stopped recording before MPI named its job belongs to the latest that lacks it. */
static void adopt_stragglers(struct grouping *work)
{
    struct idmap latest = {0}, taken = {0};
    for (int adopts = 0; adopts < 2; adopts++) {
        for (size_t i = work->recording->stream_count; i-- > 0;) {
            struct led_rank *rank = rank_of(work, &work->recording->streams[i]);
            const struct led_rank *peer = rank ? idmap_get(&latest, rank->launch) : NULL;
            if (adopts && peer && !rank->job_key &&
                !idmap_get(&taken, key_of(peer->job_key, rank->rank, 0)))
                rank->job_key = peer->job_key;
            if (rank && rank->job_key)
                require_memory(idmap_put(&taken, key_of(rank->job_key, rank->rank, 0), rank) &&
                               (peer || idmap_put(&latest, rank->launch, rank)));
        }
    }
    idmap_free(&latest);
    idmap_free(&taken);
}

/* A launcher may give two launches one key. A rank's latest start then belongs to the latest. */
static void tell_launches_apart(struct grouping *work)
{
    struct idmap counts = {0};
    for (size_t i = work->recording->stream_count; i-- > 0;) {
        struct led_rank *rank = rank_of(work, &work->recording->streams[i]);
        if (!rank || rank->job_key)
            continue;
        uint64_t place = key_of(rank->launch, rank->rank, 0);
        uintptr_t count = (uintptr_t)idmap_get(&counts, place) + 1;
        require_memory(idmap_put(&counts, place, (void *)count));
        rank->job_key = key_of(rank->launch, count, 1);
    }
    idmap_free(&counts);
}

static uint64_t end_date(const struct stream *stream)
{
    uint64_t duration;
    return stream->ending.kind != ENDING_UNSEEN && stream_duration(stream, &duration)
               ? stream->date + duration
               : 0;
}

/* A tracer's stream lies beside those of the probe. It begins first, and sees how the process ends.
 */
static void find_processes(struct recording *recording)
{
    /* By host and process id: the streams that have a successor; the latest of a tracer's. */
    struct idmap continued = {0}, traced = {0};
    for (size_t i = 0; i < recording->stream_count; i++) {
        struct stream *stream = &recording->streams[i];
        if (stream->is_job)
            continue;
        uint64_t key = key_of(host_key(stream), stream_number(stream, NOTE_PID),
                              stream->is_in_launch ? stream->owner : 0);
        const struct stream *earlier = idmap_remove(&continued, key),
                            *beside = idmap_get(&traced, key);
        beside = beside && (!end_date(beside) || stream->date < end_date(beside)) ? beside : NULL;
        if (beside && stream->ending.kind == ENDING_UNSEEN && !stream->is_copy &&
            end_date(beside)) {
            stream->ending.kind = beside->ending.kind;
            stream->ending.status = beside->ending.status;
            stream->ending.time = beside->ending.time;
        }
        earlier = earlier ?: beside;
        stream->process = earlier ? earlier->process : recording->process_count;
        if (!earlier)
            APPEND(recording->processes, recording->process_count)->first = stream;
        recording->processes[stream->process].last = stream;
        if (stream->ending.kind == ENDING_EXEC || stream->ending.kind == ENDING_GATHERED)
            require_memory(idmap_put(&continued, key, stream));
        if (stream_note(stream, NOTE_TRACED))
            require_memory(idmap_put(&traced, key, stream));
    }
    idmap_free(&continued);
    idmap_free(&traced);
}

/* A process names the `weft record` that started it. Without one, a file is a job. */
static uint64_t *keys_of_files(const struct recording *recording)
{
    uint64_t *keys = xcalloc(recording->path_count, sizeof *keys);
    for (size_t i = 0; i < recording->stream_count; i++) {
        const struct stream *stream = &recording->streams[i];
        uint64_t *key = &keys[stream->chunks[0].file];
        if (stream->job != NO_JOB && !stream->is_in_launch && (!*key || stream->is_job))
            *key = stream->owner ?: stream->id;
    }
    return keys;
}

/* The one that speaks for a launch is of its lowest rank, and if possible the one that ran MPI. */
static bool speaks_better(const struct stream *stream, const struct stream *other)
{
    return stream->rank != other->rank
               ? stream->rank < other->rank
               : stream_note(stream, NOTE_MPI) && !stream_note(other, NOTE_MPI);
}

static void add_to_launch(struct recorded_job *job, const struct stream *stream,
                          const struct led_rank *rank, bool is_on_new_node)
{
    job->is_launch = true;
    job->main_stream = speaks_better(stream, job->main_stream) ? stream : job->main_stream;
    job->rank_count = max_u64(job->rank_count, max_u64(rank->size, rank->rank + 1));
    job->node_count += is_on_new_node;
    job->lacks_clock_error |= !rank->is_measured && !rank->is_kept;
    job->clock_error = max_u64(job->clock_error, 2 * rank->error);
}

static void find_jobs(struct grouping *work)
{
    struct recording *recording = work->recording;
    struct idmap firsts = {0}, nodes = {0};
    uint64_t *key_of_file = keys_of_files(recording);
    for (size_t i = 0; i < recording->stream_count; i++) {
        struct stream *stream = &recording->streams[i];
        if (stream->job == NO_JOB)
            continue;
        struct process *process = stream->is_job ? NULL : &recording->processes[stream->process];
        const struct led_rank *rank = rank_of(work, stream);
        uint64_t key = rank ? rank->job_key : stream->owner ?: key_of_file[stream->chunks[0].file];
        const struct stream *first =
            process && process->first != stream ? process->first : idmap_get(&firsts, key);
        stream->job = first ? first->job : recording->job_count;
        if (!first) {
            APPEND(recording->jobs, recording->job_count)->main_stream = stream;
            require_memory(idmap_put(&firsts, key, stream));
        }
        struct recorded_job *job = &recording->jobs[stream->job];
        if (process && process->first == stream) {
            process->position = job->process_count++;
            process->rank = rank ? rank->rank : process->position;
            job->rank_count = max_u64(job->rank_count, process->rank + 1);
        }
        if (rank) {
            size_t known = nodes.count;
            require_memory(idmap_put(&nodes, key_of(stream->job, host_key(stream), 0), job));
            add_to_launch(job, stream, rank, nodes.count > known);
        }
    }
    idmap_free(&firsts);
    idmap_free(&nodes);
    free(key_of_file);
}

void group_streams(struct recording *recording)
{
    struct grouping work = {.recording = recording};
    for (size_t i = 0; i < recording->stream_count; i++)
        read_rank(&work, &recording->streams[i]);
    put_in_order(&work);
    adopt_stragglers(&work);
    tell_launches_apart(&work);
    find_processes(recording);
    find_jobs(&work);
    idmap_free(&work.ranks);
    pool_free(&work.pool);
}
