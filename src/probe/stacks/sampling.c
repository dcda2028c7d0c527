#include "probe/stacks/sampling.h"

#include "base/os/checkers.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/maps/sum_table.h"
#include "probe/stacks/stacks.h"
#include "probe/storage/ticks.h"

enum {
    PAUSE_FACTOR = 100,
    MOST_SAVED_NS = 50 * NS_PER_MS,
    MOST_CHARGED_NS = 200000, /* beyond that, the thread was only preempted */
    /* The first stack costs some page faults, which a short process would feel. But a job's first
     * few may be all that there is to see, and starting weft took longer. */
    YOUNGEST_NS = 5 * NS_PER_MS,
    PROCESSES_IN_ADVANCE = 4,
};

__thread struct schedule schedules[SAMPLED_KINDS];

static const struct sum_layout layout = {CHUNK_SITES, SITE_KEYS, SITE_WIDTH};
static struct sum_table sums;

struct taking {
    struct sample *sample;
    struct registers from;
};

static bool is_paid_in_advance(void)
{
    static _Atomic uint32_t asked_in, granted_in;
    struct collector *collector = probe_collector();
    if (atomic_exchange(&asked_in, probe_epoch()) != probe_epoch() &&
        (collector ? collector->advances++ < PROCESSES_IN_ADVANCE
                   : probe_settings()->launch.key || !probe_settings()->destination.owner))
        granted_in = probe_epoch();
    return granted_in == probe_epoch();
}

static bool may_sample(struct schedule *schedule, uint64_t now)
{
    if (probe_settings()->stacks == STACKS_OFF || checkers_are_running()) {
        schedule->due = UINT64_MAX;
        return false;
    }
    if (!probe_begin())
        return false;
    uint64_t grown_up = probe_birth() + YOUNGEST_NS;
    if (probe_settings()->stacks == STACKS_ALL || is_paid_in_advance() || now >= grown_up)
        return true;
    schedule->due = schedule->paid_until = grown_up;
    schedule->pause = YOUNGEST_NS;
    return false;
}

static void weigh(const struct schedule *schedule, struct sample *sample)
{
    uint64_t span = max_u64(sample->end - schedule->latest_end, 1);
    double others = span < NS_PER_MS ? (double)schedule->pause / (double)span - 1 : 0;
    for (size_t i = 0; i < AMOUNTS; i++)
        sample->fields[SITE_LIKELY + i] =
            u64_of(others * (double)sample->fields[SITE_SEEN + i] + 0.5);
}

/* The pause varies, so that it cannot keep step with a loop. */
static void pay(struct schedule *schedule, uint64_t start, uint64_t end)
{
    uint64_t price = PAUSE_FACTOR * min_u64(end - start, MOST_CHARGED_NS);
    uint64_t chance = (end * 0x9e3779b97f4a7c15) >> 56;
    uint64_t owed_from =
        max_u64(min_u64(schedule->paid_until, end), range_size((struct range){MOST_SAVED_NS, end}));
    schedule->due = schedule->paid_until = owed_from + price / 2 + price * chance / 256;
    schedule->pause = range_size((struct range){end, schedule->due});
}

static void take_and_add(void *context)
{
    const struct taking *taking = context;
    uint64_t *fields = taking->sample->fields;
    struct taken_stack stack;
    stack_take(&stack, taking->from);
    struct spool *spool = probe_enter();
    if (spool) {
        struct collector *collector = probe_collector();
        if (collector && !collector->has_stacks)
            collector->has_stacks = true;
        fields[SITE_STACK] = stack_declare(&stack, spool);
        if (fields[SITE_STACK] && taking->sample->is_summed)
            sample_count(spool, taking->sample);
        probe_leave();
    }
    stack_release(&stack);
}

__attribute__((noinline)) uint16_t sample_take(struct schedule *schedule, struct sample *sample)
{
    if (!probe_is_listening() || !may_sample(schedule, sample->end))
        return 0;
    uint64_t start = ticks_now();
    weigh(schedule, sample);
    run_on_private_stack(take_and_add, &(struct taking){sample, CALLERS_REGISTERS()});
    if (probe_settings()->stacks == STACKS_SAMPLED)
        pay(schedule, start, ticks_now());
    return (uint16_t)sample->fields[SITE_STACK];
}

void sample_count(struct spool *spool, const struct sample *sample)
{
    sum_table_add(&sums, &layout, spool, sample->fields, (struct cursor){0}, TAIL_IS_KEY);
}
