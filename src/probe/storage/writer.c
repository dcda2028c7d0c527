#include "probe/storage/writer.h"

#include "base/os/rawio.h"
#include "probe/core/arena.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/core/signals.h"
#include "probe/storage/appender.h"
#include "probe/storage/catalog.h"
#include "probe/storage/heap.h"
#include "probe/storage/ticks.h"
#include "store/write/spool_copy.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    /* Most processes make few calls, and reserving a whole ring would slow their start. */
    FIRST_OPS = 125,
    FIRST_SIZE = JOURNAL_LANE_SIZE - (JOURNAL_OPS - FIRST_OPS) * sizeof(struct op),
    MOST_TRIES = 100,
    KEYS_WITHOUT_MALLOC = 32, /* pthread_setspecific allocates for later ones */
};

struct writer {
    struct appender appender;
    atomic_uint thread; /* 0 while no thread has it */
    struct writer *next;
    struct drain *drain; /* with scratch memory after it */
    struct heap heap;
};

/* Of the stream with this epoch; a forked child finds its parent's here. Changed inside the probe.
 */
static struct {
    uint32_t epoch;
    struct spool *spool;
    struct writer *_Atomic writers;
    atomic_bool has_missed_calls;
} shared;

static atomic_int running_drains;

__thread struct thread_appenders thread_appenders;
static pthread_key_t thread_end_key = KEYS_WITHOUT_MALLOC;

static void join_stream(struct spool *spool)
{
    if (shared.epoch == probe_epoch())
        return;
    memset(&shared, 0, sizeof shared);
    shared.spool = spool;
    shared.epoch = probe_epoch();
}

static struct writer *new_writer(struct error *error)
{
    struct writer *writer = arena_take(sizeof *writer);
    if (!writer) {
        error_set(error, "out of memory");
        return NULL;
    }
    struct lane *lane = spool_add_sparse_lane(shared.spool, CHUNK_IO_TRACE, 0, JOURNAL_LANE_SIZE,
                                              FIRST_SIZE, error);
    if (!lane)
        return NULL;
    heap_begin(&writer->heap, lane);
    writer->appender.epoch = shared.epoch;
    writer->appender.limit = FIRST_OPS;
    writer->appender.journal = journal_in(lane);
    writer->appender.journal->origin = probe_job_start();
    writer->appender.journal->budget = probe_settings()->budget;
    writer->appender.journal->trace_state =
        probe_settings()->counts_only ? TRACE_NOT_WANTED : TRACE_ON;
    writer->next = shared.writers;
    shared.writers = writer;
    return writer;
}

static struct writer *writer_for_thread(struct error *error)
{
    struct writer *writer = shared.writers;
    while (writer && writer->thread)
        writer = writer->next;
    writer = writer ? writer : new_writer(error);
    thread_appenders.id = (uint32_t)KERNEL(gettid, 0);
    if (writer)
        writer->thread = thread_appenders.id;
    if (thread_end_key < KEYS_WITHOUT_MALLOC)
        pthread_setspecific(thread_end_key, &thread_appenders);
    return writer;
}

static void stop_recording(const struct error *error)
{
    if (!probe_enter())
        return;
    probe_stop(error);
    probe_leave();
}

/* Names go first, so that a file which is cut short still has those that its trace needs. */
static bool append_trace(struct writer *writer, struct error *error)
{
    return catalog_drain(error) &&
           journal_trace(shared.spool, writer->heap.journal_lane, JOURNAL_OPS, writer->drain,
                         (uint8_t *)(writer->drain + 1), error);
}

static bool drain_ring(struct writer *writer, struct error *error)
{
    size_t size = sizeof *writer->drain + spool_scratch_size();
    if (!writer->drain) {
        writer->drain = raw_map(-1, 0, size);
        if (!writer->drain)
            return fail(error, "out of memory");
        madvise(writer->drain, size, MADV_DONTFORK);
    }
    ticks_calibrate();
    if (writer->appender.journal->trace_state == TRACE_ON && !append_trace(writer, error)) {
        writer->appender.journal->trace_state = TRACE_UNWRITABLE;
        probe_warn(error->text, "traced, only counted");
    }
    return heap_fold(&writer->heap, writer->drain, error);
}

static bool make_room(struct writer *writer, struct error *error)
{
    struct appender *appender = &writer->appender;
    struct spool_header *header = shared.spool->header;
    spool_begin_rewriting(header);
    bool has_room =
        appender->limit == FIRST_OPS
            ? spool_reserve_rest(shared.spool, writer->heap.journal_lane, FIRST_SIZE, error)
            : drain_ring(writer, error);
    spool_end_rewriting(header);
    if (!has_room)
        return false;
    appender->limit = appender->journal->drained + JOURNAL_OPS;
    return true;
}

static bool is_current(const struct writer *writer)
{
    return writer && writer->appender.epoch == probe_epoch();
}

struct preparation {
    struct writer *writer;
    struct io_file *file;
    const struct op *op;
    bool is_done;
};

static bool register_call(struct preparation *preparation)
{
    struct spool *spool = probe_enter();
    if (!spool) {
        shared.has_missed_calls = true;
        return false;
    }
    struct error error;
    bool is_open = probe_epoch();
    bool ok = is_open && catalog_announce(spool, preparation->file, &error) &&
              catalog_declare(preparation->op->api, &error);
    if (ok)
        join_stream(spool);
    if (ok && !is_current(preparation->writer)) {
        preparation->writer = writer_for_thread(&error);
        ok = preparation->writer;
    }
    if (ok)
        preparation->writer->appender.declared = catalog_declared();
    if (is_open && !ok)
        probe_stop(&error);
    probe_leave();
    return ok;
}

static void prepare_writer(void *context)
{
    struct preparation *preparation = context;
    if (!is_current(preparation->writer)) {
        preparation->writer = (struct writer *)thread_appenders.spare;
        thread_appenders.spare = NULL;
    }
    if (!(is_current(preparation->writer) &&
          appender_can_name(&preparation->writer->appender, preparation->file, preparation->op)) &&
        !register_call(preparation))
        return;
    struct writer *writer = preparation->writer;
    struct error error;
    running_drains++;
    bool has_failed =
        is_current(writer) && !appender_has_space(&writer->appender) && !make_room(writer, &error);
    running_drains--;
    if (has_failed)
        stop_recording(&error);
    preparation->is_done = !has_failed;
}

static void wait_for_renewal(void *unused)
{
    (void)unused;
    if (probe_enter())
        probe_leave();
}

static bool has_missed_latest(const struct appender *appender)
{
    run_on_private_stack(wait_for_renewal, NULL);
    return appender->journal->final_count &&
           appender->journal->count >= appender->journal->final_count;
}

void io_log_slowly(struct appender *appender, struct io_file *file, struct op op)
{
    struct preparation preparation = {(struct writer *)appender, file, &op, false};
    /* MPI's libraries flush stdout as they are unloaded, which is not worth a file for each node.
     */
    if (op.kind == OP_FLUSH && file->number && *file->name == '<' && probe_is_optional())
        file = &excluded_file;
    /* The stream may be renewed just as the writer is ready. */
    for (int tries = 0;
         tries < MOST_TRIES && !thread_appenders.is_muted && file->number && !probe_has_stopped();
         tries++) {
        preparation.is_done = false;
        run_on_private_stack(prepare_writer, &preparation);
        if (!preparation.is_done)
            break;
        struct appender *ready = &preparation.writer->appender;
        if (!is_current(preparation.writer) || !appender_has_space(ready))
            continue;
        appender_write(ready, file, &op);
        atomic_signal_fence(memory_order_seq_cst);
        if (is_current(preparation.writer) || !has_missed_latest(ready))
            break;
    }
    appender_put_back((struct appender *)preparation.writer);
    signals_yield_to_death();
}

void io_log_if_missed(struct appender *appender, struct io_file *file, struct op op)
{
    if (has_missed_latest(appender))
        io_log_slowly(appender, file, op);
    else
        appender_put_back(appender);
}

void io_log(struct io_file *file, const struct op *op)
{
    io_log_inline(file, op);
}

uint32_t io_thread_id(void)
{
    const struct appender *appender = thread_appenders.ready;
    return appender && appender->epoch == probe_epoch() ? thread_appenders.id
                                                        : (uint32_t)KERNEL(gettid, 0);
}

void io_set_muted(bool is_muted)
{
    thread_appenders.is_muted = is_muted;
}

static struct writer *first_writer(void)
{
    return shared.epoch == probe_epoch() ? shared.writers : NULL;
}

void io_progress(uint64_t progress[PROGRESS_WIDTH])
{
    memset(progress, 0, PROGRESS_WIDTH * sizeof *progress);
    for (const struct writer *writer = first_writer(); writer; writer = writer->next)
        for (size_t i = 0; i < PROGRESS_WIDTH; i++)
            progress[i] += writer->appender.progress[i];
}

bool io_stop_writing(void)
{
    if (shared.has_missed_calls && shared.epoch == probe_epoch())
        probe_state_gap(
            "some storage calls of a signal handler that interrupted the recorder are missing");
    /* Other threads run on until the kernel ends them, and only a sweeper gets their last calls. */
    for (const struct writer *writer = first_writer(); writer; writer = writer->next)
        if (writer->thread && writer->thread != thread_appenders.id && probe_has_sweeper())
            return false;
    *probe_epoch_cell = 0;
    for (uint64_t deadline = clock_now() + NS_PER_SECOND; running_drains > 0; sched_yield())
        if (clock_now() > deadline)
            return false;
    return true;
}

/* A drain may need the probe's lock, so it is given up while one runs. */
static bool enter_between_drains(void)
{
    for (uint64_t deadline = clock_now() + NS_PER_SECOND; probe_enter(); sched_yield()) {
        uint32_t epoch = atomic_exchange(probe_epoch_cell, 0);
        if (running_drains == 0)
            return true;
        *probe_epoch_cell = epoch;
        probe_leave();
        if (clock_now() > deadline)
            break;
    }
    return false;
}

uint64_t io_renew_stream(void)
{
    const struct writer *writers = first_writer();
    if (!enter_between_drains())
        return 0;
    uint64_t old = shared.spool && writers ? shared.spool->header->stream : 0;
    probe_renew_stream();
    probe_leave();
    return old;
}

static void release_writers(void *unused)
{
    (void)unused;
    struct writer *writers[] = {(struct writer *)thread_appenders.ready,
                                (struct writer *)thread_appenders.spare};
    thread_appenders.ready = thread_appenders.spare = NULL;
    for (size_t i = 0; i < 2; i++)
        if (writers[i])
            writers[i]->thread = 0;
}

/* If a signal handler forked, the child may return into an append, to a journal that it lacks. */
static void cover_interrupted_journals(void)
{
    if (running_drains)
        running_drains = 0;
    for (struct writer *writer = shared.writers; writer; writer = writer->next)
        if (writer->thread == thread_appenders.id && &writer->appender != thread_appenders.ready &&
            &writer->appender != thread_appenders.spare)
            KERNEL(mmap, (uintptr_t)writer->heap.journal_lane, JOURNAL_LANE_SIZE,
                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
}

__attribute__((constructor)) static void watch_threads(void)
{
    pthread_key_create(&thread_end_key, release_writers);
    pthread_atfork(NULL, NULL, cover_interrupted_journals);
}
