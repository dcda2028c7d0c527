#include "storage/read/audit.h"

#include "storage/read/captured.h"
#include "storage/read/ops.h"
#include "storage/read/phases.h"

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

uint64_t io_audit(struct io_job *job, const struct sums by_module[MAX_MODULES])
{
    struct recount recount = {0};
    struct error error;
    if (!each_op(job, count_op, &recount, &error))
        messages_add(job->damage, "%s", error.text);
    each_phase(job, PHASES_UNMEASURED, ignore_phase, NULL);
    struct sums counted = {0};
    for (size_t id = 0; id < MAX_MODULES; id++)
        sums_add(&counted, &by_module[id]);
    bool bytes_differ = job->traced_count == job->op_count &&
                        memcmp(recount.bytes, &counted.of[SUM_BYTES], sizeof recount.bytes) != 0;
    if (job->capture && job->damage->count == 0 &&
        (bytes_differ ||
         (!job->is_narrowed && recount.ops + job->capture->unknown_ops != job->traced_count)))
        messages_add(job->damage,
                     "%s: the trace (%" PRIu64 " operations) and the counters (%" PRIu64
                     ") disagree",
                     job->source, recount.ops, job->traced_count);
    return recount.ops;
}
