#include "storage/read/gaps/bypasses.h"

#include "base/app/alloc.h"
#include "storage/record/books.h"
#include "storage/record/record_id.h"
#include "store/read/stream.h"

#include <stdlib.h>

struct bypassing {
    uint64_t meters[METER_COUNT]; /* added over the job */
    bool *has_missed;             /* for each process: operations of a ring */
    uint64_t beyond[DIRECTIONS];  /* of those: what reached devices beyond their recorded calls */
    bool is_traced;
};

static void add_rings_of_format_1(const struct io_job *job, struct bypassing *work)
{
    const struct job_file *ring =
        idmap_get(&job->files_by_id, record_id_of(RING_NAME, strlen(RING_NAME)));
    const struct entries *entries = &job->entries[MODULE_POSIX];
    for (size_t i = 0; ring && i < entries->count; i++) {
        if (entries->items[i].file != ring)
            continue;
        uint64_t count = sums_of_tally(&entries->items[i]).of[SUM_OPENS];
        work->has_missed[entries->items[i].process] = true;
        work->meters[METER_RINGS] += count;
        work->meters[METER_UNWATCHED_RINGS] += count;
    }
}

static void add_meters(const struct captured_stream *stream, struct bypassing *work,
                       struct unobserved *unobserved)
{
    uint64_t meters[METER_COUNT], faults[FAULT_FIELDS];
    stream_numbers(stream->stream, NOTE_METERS, meters, METER_COUNT);
    work->is_traced |= stream_note(stream->stream, NOTE_TRACED) != NULL;
    /* A copy has a gap of its own. */
    meters[METER_IN_FLIGHT] = stream->stream->is_copy ? 0 : meters[METER_IN_FLIGHT];
    for (size_t i = 0; i < METER_COUNT; i++)
        work->meters[i] += meters[i];
    work->has_missed[stream->process] |=
        meters[METER_RING_MISSES] || (int64_t)meters[METER_UNWATCHED_RINGS] > 0;
    stream_numbers(stream->stream, NOTE_FAULTS, faults, FAULT_FIELDS);
    unobserved->major_faults += faults[FAULTS_MAJOR];
    unobserved->fault_time += faults[FAULTS_BLOCKED];
}

/* The kernel counts a page each time that it is made dirty, so that is only an upper bound. */
static void add_device_bytes(const struct process *process, const struct sums *sums,
                             bool has_missed, struct bypassing *work, struct unobserved *unobserved)
{
    struct usage usage;
    uint64_t most = has_missed ? UINT64_MAX : most_mapped_in(sums);
    if (!most || !stream_usage(process->last, &usage))
        return;
    unobserved->is_sized = true;
    const uint64_t counted[DIRECTIONS] = {usage.bytes_read, usage.bytes_written};
    for (size_t way = 0; way < DIRECTIONS; way++) {
        uint64_t beyond = range_size((struct range){sums->of[SUM_BYTES + way], counted[way]});
        unobserved->kernel_bytes[way] += counted[way];
        unobserved->unexplained[way] += min_u64(beyond, most);
        work->beyond[way] += has_missed ? beyond : 0;
    }
}

static void state_rings(struct io_job *job, const struct bypassing *work)
{
    const uint64_t *meters = work->meters;
    uint64_t estimate = meters[METER_RING_ESTIMATE];
    char *size =
        estimate
            ? xformat("; going by the last of them, they moved about %s", size_text(estimate).text)
        : work->beyond[OP_READ] || work->beyond[OP_WRITE]
            ? xformat("; beyond the recorded calls, the kernel counts %s read from storage "
                      "and %s written, and it does not count reads from its cache",
                      size_text(work->beyond[OP_READ]).text, size_text(work->beyond[OP_WRITE]).text)
            : xstrdup("");
    const char *advice = work->is_traced ? "" : "; `weft record --syscalls` sees more";
    if (meters[METER_RING_MISSES])
        messages_add(&job->gaps, "%s through io_uring went unseen%s%s",
                     count_text(meters[METER_RING_MISSES], "operation").text, size, advice);
    if ((int64_t)meters[METER_UNWATCHED_RINGS] > 0)
        messages_add(&job->gaps, "bytes that move through io_uring cannot be observed in %s%s%s",
                     count_text(meters[METER_UNWATCHED_RINGS], "ring").text,
                     meters[METER_RING_MISSES] ? "" : size, advice);
    free(size);
}

static void state_mappings(struct io_job *job, const struct sums *mapped)
{
    if (most_mapped_in(mapped))
        messages_add(
            &job->gaps,
            "bytes that move through mmap cannot be observed: %s in %s, of which at most %s "
            "were touched%s%s%s; `weft dump files` names them",
            size_text(mapped->of[SUM_MAPPED_BYTES]).text,
            count_text(mapped->of[SUM_MAPPINGS], "mapping").text,
            size_text(most_mapped_in(mapped)).text, mapped->of[SUM_FETCHED] ? ", and " : "",
            mapped->of[SUM_FETCHED] ? size_text(mapped->of[SUM_FETCHED]).text : "",
            mapped->of[SUM_FETCHED] ? " came into the cache" : "");
}

void bypasses_state(struct io_job *job, const struct job_sums *sums, struct unobserved *unobserved)
{
    const struct capture *capture = job->capture;
    struct bypassing work = {.has_missed = xcalloc(capture->process_count + 1, sizeof(bool))};
    add_rings_of_format_1(job, &work);
    for (size_t i = 0; i < capture->stream_count; i++)
        add_meters(&capture->streams[i], &work, unobserved);
    for (size_t i = 0; !job->is_narrowed && i < capture->process_count; i++)
        add_device_bytes(capture->processes[i], &sums->by_process[i], work.has_missed[i], &work,
                         unobserved);
    unobserved->rings += work.meters[METER_RINGS];
    state_mappings(job, &sums->mapped);
    state_rings(job, &work);
    if ((int64_t)work.meters[METER_IN_FLIGHT] > 0)
        messages_add(&job->gaps,
                     "%s in flight as a process was killed or became another program; "
                     "their bytes are not counted",
                     count_text(work.meters[METER_IN_FLIGHT], "asynchronous call").text);
    free(work.has_missed);
}
