#include "probe/daos/calls.h"

#include "base/range.h"
#include "probe/core/core.h"
#include "probe/storage/nesting.h"
#include "probe/storage/symbols.h"
#include "probe/storage/ticks.h"
#include "probe/storage/writer.h"

#include <link.h>

LIBRARY_MARKER(daos_event_init);

enum layer {
    OUTER, /* a DFS call, and the object call that it makes with the same event */
    INNER,
    LAYERS,
};

/* Kept by the address of its event, which the program will use again. */
struct tracker {
    struct trie_node node;
    _Atomic uint32_t pending_in[LAYERS]; /* an epoch, since a forked child inherits no requests */
    struct daos_work works[LAYERS];
};

static struct trie trackers;
static struct real real_register = {.name = "daos_event_register_comp_cb"};

static __thread struct {
    const struct tracker *submitting;
    uint64_t poll_start, previous_poll_end; /* the start is 0 outside a poll */
} thread;

int daos_invoke(const struct daos_call *call)
{
    const word *a = call->arguments, *b = call->more;
    if (b)
        return (int)real_function(call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                              a[9], a[10], a[11], b[0], b[1], b[2], b[3], b[4]);
    return (int)real_function(call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8],
                                          a[9], a[10], a[11]);
}

static int find_interceptor(struct dl_phdr_info *library, size_t size, void *context)
{
    (void)size;
    struct range *code = context;
    if (!strstr(library->dlpi_name, "libioil") && !strstr(library->dlpi_name, "libpil4dfs"))
        return 0;
    for (const ElfW(Phdr) *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X)
            *code = range_at(library->dlpi_addr + part->p_vaddr, part->p_memsz);
    return 1;
}

/* DAOS's interception libraries turn POSIX calls into DFS calls. One that is preloaded before the
 * probe gets them first, so all that can be told is that there was one. */
static bool is_interceptor(const void *caller)
{
    static struct range code;
    static atomic_bool has_looked;
    if (!has_looked) {
        dl_iterate_phdr(find_interceptor, &code);
        has_looked = true;
    }
    return (word)caller - code.start < range_size(code);
}

/* Returns what the thread's place for this API held. */
static uint32_t begin(const struct daos_call *call, struct daos_work *work)
{
    struct op *op = &work->op;
    uint32_t enclosing = nesting.calls[op->api];
    op->function = function_number(call->real);
    if (!nesting_adopt(op) && is_interceptor(call->caller))
        op->parent = 1 + API_POSIX;
    if (!enclosing || work->calls_back) {
        nesting_enter(op->api);
        op->call = op->api == API_DFS ? nesting_number(API_DFS) : 0;
    }
    op->start = ticks_now();
    return enclosing;
}

static uint16_t error_in(int result)
{
    return (uint16_t)(result < 0 ? -result : result);
}

bool daos_time(const struct daos_call *call, struct daos_work *work, int *result)
{
    static __thread bool is_calling_back;
    bool was_calling_back = is_calling_back, is_own = was_calling_back && work->op.api == API_DFS;
    bool calls_back = work->calls_back;
    work->calls_back |= is_own;
    uint32_t enclosing = begin(call, work);
    is_calling_back = calls_back || (was_calling_back && !is_own);
    *result = daos_invoke(call);
    work->op.end = ticks_now();
    work->op.error = error_in(*result);
    is_calling_back = was_calling_back;
    nesting_set(work->op.api, enclosing);
    return !enclosing || is_own;
}

static bool claim(struct tracker *tracker, enum layer layer, struct daos_work *work)
{
    uint32_t epoch = probe_epoch();
    if (!epoch || tracker->pending_in[layer] != epoch)
        return false;
    *work = tracker->works[layer]; /* once it is claimed, another thread may use the event again */
    return atomic_compare_exchange_strong(&tracker->pending_in[layer], &epoch, 0);
}

/* Nothing completes between polls. So unless the thread has been polling for most of the time since
 * it last looked, the operation may have been done long before. */
static bool is_late(const struct tracker *tracker, const struct op *op)
{
    if (!thread.poll_start)
        return thread.submitting != tracker;
    uint64_t unwatched =
        range_size((struct range){max_u64(op->start, thread.previous_poll_end), thread.poll_start});
    return unwatched > (op->end - op->start) / 10 && unwatched > op->end - thread.poll_start;
}

/* libdfs reads asynchronously without the array call that could be seen. */
static void log_unseen_array_read(const struct daos_work *outer)
{
    struct op op = outer->op;
    op.api = API_DAOS;
    op.variant = DAOS_ARRAY_READS;
    op.parent = 1 + API_DFS;
    op.parent_call = op.call;
    op.call = op.function = 0;
    io_log(outer->file, &op);
}

static void conclude(struct tracker *tracker, int result, uint16_t flags)
{
    uint64_t now = 0;
    bool has_inner = false;
    for (int layer = INNER; layer >= OUTER; layer--) {
        struct daos_work work;
        if (!claim(tracker, layer, &work))
            continue;
        if (layer == OUTER)
            meter_add(METER_IN_FLIGHT, -1);
        struct op *op = &work.op;
        bool asked_for_bytes = op->length > 0;
        op->end = now = now ? now : ticks_now();
        op->error = error_in(result);
        op->flags |= flags ? flags : is_late(tracker, op) ? OP_IS_LATE : 0;
        if (!result && !flags && work.finish)
            work.finish(&work);
        if (op->api == API_DFS && op->kind == OP_READ && asked_for_bytes && !has_inner && !result &&
            !flags)
            log_unseen_array_read(&work);
        io_log(work.file, op);
        has_inner = true;
    }
}

/* A callback cannot be taken back, so it may come twice, or for a later operation of the event. It
 * finishes whatever is pending, and so does no harm. */
static int on_completion(void *tracker, word event, int result)
{
    (void)event;
    int saved_errno = errno;
    conclude(tracker, result, 0);
    errno = saved_errno;
    return 0;
}

static void abandon(void *tracker)
{
    if (tracker)
        conclude(tracker, 0, OP_IS_UNFINISHED);
}

static void abandon_each(void *tracker, void *unused)
{
    (void)unused;
    abandon(tracker);
}

void daos_log_unfinished(void)
{
    trie_each(&trackers, abandon_each, NULL);
}

static struct tracker *watch(word event)
{
    struct tracker *tracker = trie_get(&trackers, event, sizeof *tracker);
    if (!tracker)
        probe_lacks_memory();
    return tracker && daos_ask(&real_register, event, (word)on_completion, (word)tracker) == 0
               ? tracker
               : NULL;
}

/* All is set before the call, within which the event may complete, on any thread. */
static int submit(const struct daos_call *call, struct daos_work *work, word event)
{
    const struct tracker *enclosing_tracker = thread.submitting;
    enum layer layer = enclosing_tracker && enclosing_tracker->node.key == event ? INNER : OUTER;
    struct tracker *tracker = layer == INNER ? (struct tracker *)enclosing_tracker : watch(event);
    if (!tracker || (layer == INNER && work->op.api == API_DFS))
        return daos_invoke(call);
    if (layer == OUTER)
        abandon(tracker);
    uint32_t epoch = probe_begin(), enclosing = begin(call, work);
    work->op.thread = io_thread_id();
    work->op.flags = OP_IS_ASYNC;
    tracker->works[layer] = *work;
    if (layer == OUTER)
        meter_add(METER_IN_FLIGHT, 1);
    atomic_store_explicit(&tracker->pending_in[layer], epoch, memory_order_release);
    thread.submitting = tracker;
    int result = daos_invoke(call);
    if (result != 0 && layer == OUTER)
        conclude(tracker, result, 0);
    thread.submitting = enclosing_tracker;
    nesting_set(work->op.api, enclosing);
    return result;
}

int daos_record(const struct daos_call *call, struct daos_work *work, word event)
{
    if (event)
        return submit(call, work, event);
    int result;
    bool is_logged = daos_time(call, work, &result);
    if (result == 0 && work->finish)
        work->finish(work);
    if (is_logged)
        io_log(work->file, &work->op);
    return result;
}

static int poll_events(const struct daos_call *call)
{
    uint64_t enclosing = thread.poll_start;
    thread.poll_start = ticks_now();
    int result = daos_invoke(call);
    thread.previous_poll_end = ticks_now();
    thread.poll_start = enclosing;
    return result;
}

/* Callbacks run in order, and the program's may free what ours has to read. So ours goes first. */
static int register_callback(const struct daos_call *call, word event)
{
    if (event)
        watch(event);
    return daos_invoke(call);
}

/* DAOS drops the callbacks of an event that is made anew or done with. */
static int drop_event(const struct daos_call *call, word event)
{
    int result = daos_invoke(call);
    if (result == 0)
        abandon(trie_find(&trackers, event));
    return result;
}

// clang-format off
WRAP_DAOS(daos_eq_poll,                poll_events(call))
WRAP_DAOS(daos_event_test,             poll_events(call))
WRAP_DAOS(daos_event_register_comp_cb, register_callback(call, a[0]))
WRAP_DAOS(daos_event_init,             drop_event(call, a[0]))
WRAP_DAOS(daos_event_fini,             drop_event(call, a[0]))
// clang-format on
