#include "fabric/analysis/audit.h"

#include "base/app/alloc.h"
#include "fabric/read/outcome.h"
#include "fabric/read/reader.h"

#include <inttypes.h>
#include <stdlib.h>

struct auditing {
    struct recording *recording;
    const struct fabric_run *run;
    bool has_started, has_closed;
    uint64_t cycle;
    uint64_t *latest_state; /* of each element: its cycle and activity, as one number */
    unsigned broken;        /* a bit for each rule, which is reported once */
};

enum rule {
    IN_ORDER,
    STARTS_FIRST,
    STARTS_ONCE,
    CLOSES_LAST,
    ONE_STATE,
    CLOSES,
    COUNTS_AGREE,
};

static void require(struct auditing *work, bool holds, enum rule rule)
{
    static const char *const breaches[] = {
        [IN_ORDER] = "an event comes after one of a later cycle",
        [STARTS_FIRST] = "an event comes before the invocation's start",
        [STARTS_ONCE] = "the invocation starts a second time",
        [CLOSES_LAST] = "an event comes after the closing one",
        [ONE_STATE] = "a node is in two states",
        [CLOSES] = "the invocation has no closing event",
        [COUNTS_AGREE] = "the stored statistics are not those of the events",
    };
    const struct fabric_run *run = work->run;
    if (holds || work->broken >> rule & 1)
        return;
    work->broken |= 1U << rule;
    messages_add(&work->recording->damage, "%s: invocation %zu, cycle %" PRIu64 ": %s",
                 *run->start.source ? run->start.source
                                    : work->recording->paths[run->stream->chunks->file],
                 run->number, work->cycle, breaches[rule]);
}

/* A switch may route several tokens in a cycle, and LOOM's nodes may fire more than once. */
static void check_state(struct auditing *work, const struct cycle_event *event)
{
    enum activity activity = event->kind == NODE_STALL_IN    ? STALLED_IN
                             : event->kind == NODE_STALL_OUT ? STALLED_OUT
                                                             : ACTIVE;
    uint64_t *latest = &work->latest_state[event->element], state = event->cycle << 2 | activity;
    require(work,
            !*latest || *latest >> 2 != event->cycle || (*latest == state && activity == ACTIVE),
            ONE_STATE);
    *latest = state;
}

/* In LOOM's older traces the configuration is loaded before the start, and each node that is in
 * error says so. */
static void check_event(struct auditing *work, const struct cycle_event *event)
{
    bool is_in_order = event->cycle >= work->cycle;
    work->cycle = event->cycle;
    require(work, is_in_order, IN_ORDER);
    require(work, !work->has_closed || event->kind == DEVICE_ERROR, CLOSES_LAST);
    if (event->kind == INVOCATION_START)
        require(work, !work->has_started, STARTS_ONCE);
    else
        require(work, work->has_started || event->kind == CONFIG_WRITE, STARTS_FIRST);
    work->has_started |= event->kind == INVOCATION_START;
    work->has_closed |= is_closing(event->kind);
    if (event->kind <= ROUTE_USE && event->element != NO_INDEX)
        check_state(work, event);
}

static bool agree(const struct statistics *a, const struct statistics *b)
{
    bool do_agree = memcmp(a->events, b->events, sizeof a->events) == 0;
    for (uint32_t e = 0; e < a->design->count.elements; e++)
        do_agree &=
            memcmp(&a->elements[e], &b->elements[e], COUNT_OCCUPANCY * sizeof(uint64_t)) == 0;
    return do_agree;
}

static uint64_t audit_run(struct recording *recording, const struct fabric_run *run)
{
    struct auditing work = {recording, .run = run};
    struct allocations allocations = {0};
    struct statistics counted, stored;
    struct cycle_reader reader;
    size_t damage = recording->damage.count;
    require_memory(statistics_create(&counted, &run->mapped->design, &allocations));
    work.latest_state = xcalloc(run->mapped->design.count.elements, sizeof *work.latest_state);
    for (cycle_reader_open(&reader, recording, run, &NO_FILTER); cycle_reader_next(&reader);) {
        for (size_t i = 0; i < reader.count; i++) {
            check_event(&work, &reader.events[i]);
            statistics_count_event(&counted, &reader.events[i]);
        }
    }
    cycle_reader_close(&reader);
    /* One that a kill cut short is a gap, not damage. */
    require(&work, work.has_closed || !run->outcome_chunk, CLOSES);
    fabric_run_statistics(recording, run, &stored, &allocations);
    if (filter_keeps_all(&run->start.filter) && damage == recording->damage.count)
        require(&work, agree(&counted, &stored), COUNTS_AGREE);
    uint64_t count = statistics_event_count(&counted);
    free(work.latest_state);
    allocations_free(&allocations);
    return count;
}

uint64_t fabric_audit(const struct fabric_survey *survey)
{
    uint64_t count = 0;
    for (size_t i = 0; i < survey->run_count; i++)
        count += audit_run(survey->recording, survey->runs[i]);
    return count;
}
