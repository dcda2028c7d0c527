#include "io/audit.h"

#include "io/capture.h"
#include "io/ops.h"
#include "io/phases.h"

#include <inttypes.h>

struct recount {
    uint64_t ops, bytes[DIRECTIONS];
};

static void count_op(const struct traced_op *traced, void *context)
{
    struct recount *recount = context;
    recount->ops++;
    if (is_transfer(&traced->op))
        recount->bytes[traced->op.kind] += traced->op.length;
}

static void ignore_phase(const struct phase *phase, void *context)
{
    (void)phase;
    (void)context;
}

uint64_t io_audit(struct io_job *job, const struct io_survey *survey)
{
    struct recording *recording = job->capture->recording;
    struct recount recount = {0};
    each_op(job, count_op, &recount);
    each_phase(job, ignore_phase, NULL);
    bool bytes_differ =
        job->traced_count == job->op_count &&
        memcmp(recount.bytes, &survey->total.of[SUM_BYTES], sizeof recount.bytes) != 0;
    if (recording->damage.count == 0 && (recount.ops != job->traced_count || bytes_differ))
        messages_add(&recording->damage,
                     "%s: the trace (%" PRIu64 " operations) and the counters (%" PRIu64
                     ") disagree",
                     recording->paths[0], recount.ops, job->traced_count);
    return recount.ops;
}
