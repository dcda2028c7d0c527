#include "cli/replay/storage_doubts.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "storage/read/ops.h"

#include <inttypes.h>

const char *replayed_kind_name(unsigned kind)
{
    return kind == OP_RENAME_FROM ? "rename" : op_kind_name(kind == STEP_FILL ? OP_WRITE : kind);
}

void state_assumptions(const struct storage_replay *replay, const struct io_job *job,
                       struct messages *messages)
{
    const struct replay_doubts *doubts = &replay->doubts;
    const struct {
        uint64_t count;
        const char *noun, *rest;
    } counted[] = {
        {doubts->unseen_opens, "open", "that the trace lacks, for files that it uses; not timed"},
        {doubts->repairs, "change", "to files that the trace lacks, but its calls need; not timed"},
        {doubts->asynchronous, "asynchronous call", "made one at a time, which is slower"},
        {doubts->slow_removals, "file",
         "of unknown size to be empty, so that removing is quicker than it was"},
        {replay->outcome.indirect_opens / replay->iteration_count, "open",
         "made without O_DIRECT, which this file system refuses"},
    };
    if (!job->capture)
        messages_add(messages, "no calls but reads and writes, which are all that a log traces");
    if (doubts->uses_mpiio_trace)
        messages_add(messages, "one POSIX call for each of MPI-IO's, since only those are traced");
    for (size_t i = 0; i < COUNT_OF(counted); i++)
        if (counted[i].count)
            messages_add(messages, "%s %s", count_text(counted[i].count, counted[i].noun).text,
                         counted[i].rest);
    if (!replay->target.type->can_fork && replay->plan.process_count > replay->hosts.count)
        messages_add(messages,
                     "threads in place of the processes of one rank, as DAOS's client needs");
}

static void state_omission(struct messages *messages, const struct call_sums *sums,
                           const char *rest)
{
    if (sums->calls)
        messages_add(messages, "%s %s; %s%s%s", count_text(sums->calls, "call").text, rest,
                     sums->bytes ? size_text(sums->bytes).text : "", sums->bytes ? ", " : "",
                     duration_text(sums->time).text);
}

static void state_unreplayable(struct messages *messages, const struct call_sums by_kind[])
{
    struct call_sums all = {0};
    struct bytes text = {0};
    bytes_format(&text, "that had failed, were on unused inherited files, or do not exist here");
    for (unsigned kind = 0; kind < OP_KIND_COUNT; kind++) {
        if (by_kind[kind].calls)
            bytes_format(&text, "%s %s %" PRIu64, all.calls ? "," : ":", replayed_kind_name(kind),
                         by_kind[kind].calls);
        add_words(&all, &by_kind[kind], sizeof all);
    }
    require_memory(!text.failed);
    state_omission(messages, &all, (char *)text.data);
    bytes_free(&text);
}

void state_omissions(const struct storage_replay *replay, struct messages *messages)
{
    const struct replay_doubts *doubts = &replay->doubts;
    state_omission(messages, &doubts->mappings, "on mappings, with all that went through those");
    state_omission(messages, &doubts->objects, "on DAOS's objects, which are no files");
    state_omission(messages, &doubts->others_files, "on pipes, terminals and the kernel's files");
    state_unreplayable(messages, doubts->unreplayable);
}
