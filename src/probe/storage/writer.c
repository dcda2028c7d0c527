#include "probe/storage/writer.h"

#include "base/os/rawio.h"
#include "probe/core/arena.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/core/signals.h"
#include "probe/storage/appender.h"
#include "probe/storage/catalog.h"
#include "probe/storage/draining.h"
#include "probe/storage/ticks.h"
#include "probe/storage/unseen_rings.h"

#include <pthread.h>
#include <sys/mman.h>

enum {
    /* A ring starts within its lane's first page, and grows as far as it is used and allowed to. */
    FIRST_OPS = 64,
    ANNOUNCEMENTS_WITH_LOCK = 16,
    RETRY_NS = NS_PER_MS,
    MOST_TRIES = 100,
    KEYS_WITHOUT_MALLOC = 32, /* pthread_setspecific allocates for later ones */
};

/* Of the stream with this epoch; a forked child finds its parent's here. Changed inside the probe.
 */
static struct {
    uint32_t epoch;
    struct spool *spool;
    struct writer *_Atomic writers;
    uint32_t first_namer;
    atomic_bool has_missed_calls;
} shared;
static uint32_t latest_namer; /* a forked child counts on from its parent's */

static atomic_int running_drains;

__thread struct thread_appenders thread_appenders;
static pthread_key_t thread_end_key = KEYS_WITHOUT_MALLOC;

static void join_stream(struct spool *spool)
{
    if (shared.epoch == probe_epoch())
        return;
    memset(&shared, 0, sizeof shared);
    draining_forget_memory();
    shared.spool = spool;
    shared.first_namer = latest_namer + 1;
    shared.epoch = probe_epoch();
}

static struct writer *new_writer(struct error *error)
{
    static struct writer *unused; /* kept from a try that failed */
    unused = unused ?: arena_take(sizeof *unused);
    struct writer *writer = unused;
    if (!writer) {
        error_set(error, "out of memory");
        return NULL;
    }
    struct lane *lane = spool_add_lane(shared.spool, CHUNK_IO_TRACE, 0, JOURNAL_LANE_SIZE, error);
    if (!lane)
        return NULL;
    unused = NULL;
    heap_begin(&writer->heap, &writers_services, shared.spool, lane);
    writer->appender.epoch = shared.epoch;
    writer->appender.namer = NEVER;
    writer->appender.journal = journal_in(lane);
    set_ring_size(&writer->appender, FIRST_OPS);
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

/* A writer that meets many files names them in a lane of its own, which needs no lock. */
static void give_own_names(struct writer *writer)
{
    struct error ignored; /* it goes on with the lock */
    writer->names =
        spool_add_lane(shared.spool, CHUNK_IO_NAMES, NAME_WIDTH, NAMES_LANE_SIZE, &ignored);
    if (!writer->names)
        return;
    writer->names->is_private = true;
    writer->appender.journal->names_lane = writer->names->index;
    writer->appender.namer = ++latest_namer;
}

/* A file that several threads use is announced for all. */
static bool may_name_alone(const struct writer *writer, const struct io_file *file)
{
    return writer->names && !file->object && file->named_by < shared.first_namer &&
           file->volume <= writer->appender.declared.last_symbol;
}

/* The flag is set first, so that what another thread learns meanwhile is named again. */
static bool can_name(const struct writer *writer, struct io_file *file)
{
    if (appender_knows_file(&writer->appender, file))
        return true;
    if (!may_name_alone(writer, file))
        return false;
    file->named_by = writer->appender.namer;
    uint64_t fields[NAME_WIDTH];
    file_describe(file, fields);
    if (lane_try_adding(writer->names, fields, cursor_over(file->name, strlen(file->name))))
        return true;
    file->named_by = 0;
    return false;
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

static bool is_ready(const struct preparation *preparation)
{
    const struct writer *writer = preparation->writer;
    return is_current(writer) && appender_knows_call(&writer->appender, preparation->op) &&
           can_name(writer, preparation->file) && appender_has_space(&writer->appender);
}

/* Fails with no text if the stream takes no calls. */
static bool register_call(struct preparation *preparation, struct error *error)
{
    struct spool *spool = probe_enter();
    if (!spool) {
        shared.has_missed_calls = true;
        return false;
    }
    bool ok = probe_epoch() && catalog_begin(spool, error) &&
              catalog_declare(preparation->op->api, error);
    if (ok)
        join_stream(spool);
    if (ok && !is_current(preparation->writer)) {
        preparation->writer = writer_for_thread(error);
        ok = preparation->writer;
    }
    struct writer *writer = preparation->writer;
    if (ok)
        writer->appender.declared = catalog_declared();
    if (ok && !appender_knows_file(&writer->appender, preparation->file) &&
        !may_name_alone(writer, preparation->file)) {
        ok = catalog_announce(spool, preparation->file, error);
        if (!preparation->file->object && ++writer->announcements == ANNOUNCEMENTS_WITH_LOCK)
            give_own_names(writer);
    }
    probe_leave();
    return ok;
}

static bool make_room(struct writer *writer, struct io_file *file, struct error *error)
{
    running_drains++;
    bool ok = !is_current(writer) ||
              ((appender_has_space(&writer->appender) || make_room_in_ring(writer, error)) &&
               (can_name(writer, file) || !may_name_alone(writer, file) ||
                make_room_for_name(writer, file->name, error)));
    running_drains--;
    return ok;
}

/* What is lacking may be there again a moment later, so the recording goes on. */
static void prepare_writer(void *context)
{
    static __thread uint64_t next_try;
    struct preparation *preparation = context;
    if (!is_current(preparation->writer)) {
        preparation->writer = (struct writer *)thread_appenders.spare;
        thread_appenders.spare = NULL;
    }
    const struct writer *writer = preparation->writer;
    bool is_registered = is_current(writer) &&
                         appender_knows_call(&writer->appender, preparation->op) &&
                         appender_knows_file(&writer->appender, preparation->file);
    bool is_too_soon = next_try && clock_now() < next_try;
    struct error error;
    error.text[0] = 0;
    preparation->is_done = !is_too_soon && (is_registered || register_call(preparation, &error)) &&
                           make_room(preparation->writer, preparation->file, &error);
    bool has_failed = !preparation->is_done && error.text[0];
    if (has_failed)
        probe_warn(error.text, "recorded in full");
    if (has_failed || is_too_soon)
        probe_miss_call(error.text);
    if (!is_too_soon)
        next_try = has_failed ? clock_now() + RETRY_NS : 0;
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

/* Only a call that waits for the system has a time to be sampled by. */
static uint16_t take_stack(const struct io_file *file, const struct op *op)
{
    bool is_summed = !op_is_nested(op), is_inline = op->flags & OP_IS_INLINE;
    if ((!is_summed || is_inline || op->flags & OP_IS_UNTIMED) &&
        probe_settings()->stacks != STACKS_ALL)
        return 0;
    uint64_t time = range_size((struct range){op->start, op->end}) >> !!(op->flags & OP_IS_HALF);
    return sample_take(
        schedule_of(op),
        &(struct sample){{0, file->number, op->api, op->error ? SITE_OF_FAILURES : op->kind,
                          !is_inline, is_transfer(op) ? op->length : 0, time},
                         op->end,
                         is_summed});
}

void io_log_slowly(struct appender *appender, struct io_file *file, struct op op)
{
    struct preparation preparation = {(struct writer *)appender, file, &op, false};
    /* MPI's libraries flush stdout as they are unloaded, which is not worth a file for each node.
     */
    if (op.kind == OP_FLUSH && file->number && *file->name == '<' && probe_is_optional())
        file = &excluded_file;
    if ((unsigned)file->unwanted_apis >> op.api & 1)
        file = file_leave_call_out(&op);
    if (file->number && !thread_appenders.is_muted && sample_is_due(schedule_of(&op), op.end))
        op.stack = take_stack(file, &op);
    /* The stream may be renewed just as the writer is ready. */
    for (int tries = 0;
         tries < MOST_TRIES && !thread_appenders.is_muted && file->number && !probe_has_stopped();
         tries++) {
        if (!is_ready(&preparation)) {
            run_on_private_stack(prepare_writer, &preparation);
            if (!preparation.is_done)
                break;
            continue;
        }
        struct appender *ready = &preparation.writer->appender;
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

void io_reserve_ahead(void)
{
    struct spool *spool = probe_enter();
    if (!spool)
        return;
    struct error ignored;
    if (probe_epoch()) {
        join_stream(spool);
        draining_reserve_memory();
        spool_map_scratch(spool, &ignored);
        spool_back_ahead(spool);
    }
    probe_leave();
}

uint32_t io_thread_id(void)
{
    const struct appender *appender = thread_appenders.ready;
    return appender && appender->epoch == probe_epoch() ? thread_appenders.id
                                                        : (uint32_t)KERNEL(gettid, 0);
}

uint64_t io_threads_time(void)
{
    const struct appender *appender = thread_appenders.ready;
    return appender && appender->epoch == probe_epoch() ? appender->progress[PROGRESS_TIME] : 0;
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
    if (probe_leaves_to_collector())
        return false;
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
    files_release_threads_own();
    rings_look_for_unseen();
    struct writer *writers[] = {(struct writer *)thread_appenders.ready,
                                (struct writer *)thread_appenders.spare};
    thread_appenders.ready = thread_appenders.spare = NULL;
    for (size_t i = 0; i < 2; i++)
        if (writers[i])
            writers[i]->thread = 0;
}

static void cover(const struct lane *lane, size_t size)
{
    KERNEL(mmap, (uintptr_t)lane, size, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1);
}

/* If a signal handler forked, the child may return into an append, to a journal that it lacks. */
static void cover_interrupted_journals(void)
{
    if (running_drains)
        running_drains = 0;
    for (struct writer *writer = shared.writers; writer; writer = writer->next) {
        if (writer->thread != thread_appenders.id || &writer->appender == thread_appenders.ready ||
            &writer->appender == thread_appenders.spare)
            continue;
        cover(writer->heap.journal_lane, JOURNAL_LANE_SIZE);
        if (writer->names)
            cover(writer->names, NAMES_LANE_SIZE);
    }
}

__attribute__((constructor)) static void watch_threads(void)
{
    pthread_key_create(&thread_end_key, release_writers);
    pthread_atfork(NULL, NULL, cover_interrupted_journals);
}
