#include "fabric/read/outcome.h"

#include "base/app/alloc.h"
#include "fabric/read/reader.h"

void fabric_read_outcome(struct recording *recording, const struct fabric_run *run,
                         struct run_outcome *outcome, struct statistics *statistics,
                         struct allocations *allocations, struct allocations *outcome_allocations)
{
    const struct design *design = &run->mapped->design;
    struct bytes content = {0};
    struct cursor body;
    require_memory(statistics_create(statistics, design, allocations));
    bool is_loaded =
        run->outcome_chunk && fabric_load_body(recording, run->outcome_chunk, &content, &body);
    bool is_read = is_loaded && run_outcome_decode(&body, design, outcome, outcome_allocations);
    if (is_read)
        statistics_decode(statistics, &body);
    is_read = is_read && !body.failed;
    bytes_free(&content);
    if (is_read)
        return;
    if (is_loaded)
        fabric_note_malformed(recording, run->outcome_chunk, "an invocation's outcome");
    *outcome = NO_OUTCOME;
    outcome->lacks = filter_keeps_all(&run->start.filter) ? 0 : LACKS_SOME_EVENTS;
    require_memory(statistics_create(statistics, design, allocations));
    outcome->lacks |= count_stored(recording, run, ALL_CYCLES, statistics) ? 0 : LACKS_HANDSHAKES;
}

void fabric_run_statistics(struct recording *recording, const struct fabric_run *run,
                           struct statistics *statistics, struct allocations *allocations)
{
    fabric_read_outcome(recording, run, &(struct run_outcome){0}, statistics, allocations,
                        allocations);
}
