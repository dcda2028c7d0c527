#include "fabric/flow/diagnosis.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "fabric/flow/measure.h"
#include "fabric/flow/rates.h"
#include "fabric/read/tokens.h"

#include <inttypes.h>
#include <math.h>

#define FULL_RATE 1.05 /* an interval up to this counts as one cycle */

enum {
    TOKENS_COMPARED = 16,
};

struct wording {
    const struct mapped *mapped;
    const struct flow *flow;
    struct verdict verdict;
    struct bottleneck *found;
    struct bytes text, advice;
    struct allocations names;
};

static const struct stage *stage_at(const struct wording *work, uint32_t stage)
{
    return &work->flow->stages.items[stage];
}

static const char *channel_name(const struct wording *work, uint32_t channel)
{
    return work->mapped->design.channels[channel].name;
}

/* With its quotes. */
static const char *stage_name(struct wording *work, uint32_t index)
{
    const struct stage *stage = stage_at(work, index);
    return stage->element != NO_INDEX
               ? allocate_text(&work->names, "\"%s\"",
                               work->mapped->design.elements[stage->element].name)
               : allocate_text(&work->names, "what lies outside \"%s\"",
                               channel_name(work, busiest_channel(work->mapped, stage)));
}

static void list_peers(struct wording *work)
{
    for (uint32_t i = 0; i < min_u64(work->verdict.peer_count, MOST_PEERS); i++)
        bytes_format(&work->text, "%s%s", i ? ", " : "", stage_name(work, work->verdict.peers[i]));
    if (work->verdict.peer_count > MOST_PEERS)
        bytes_format(&work->text, " and %" PRIu32 " more", work->verdict.peer_count - MOST_PEERS);
}

static double speedup_of(const struct verdict *verdict)
{
    return verdict->span / fmax(verdict->span - verdict->saved, 1);
}

/* By Little's law, tokens under way must grow with the rate. */
static uint64_t scaled_up(const struct wording *work, double tokens)
{
    return u64_of(ceil(fmax(tokens, 1) * speedup_of(&work->verdict) - 0.05));
}

static uint32_t bus_at(const struct wording *work, const struct stage *stage)
{
    uint32_t bus = work->flow->stages.ends[busiest_channel(work->mapped, stage)].bus;
    for (enum side side = INPUTS; side < SIDES; side++)
        for (uint32_t i = 0; bus == NO_INDEX && i < stage->count[side]; i++)
            bus = work->flow->stages.ends[stage->channels[side][i]].bus;
    return bus;
}

static uint64_t median_latency(const struct wording *work, uint32_t bus)
{
    return quantiles_at(&work->flow->buses[bus].latencies, 50);
}

static void blame_asking(struct wording *work)
{
    uint32_t index = work->verdict.bus;
    const struct bus_link *bus = &work->mapped->design.buses[index];
    work->found->cause = CAUSE_NODE;
    bytes_format(
        &work->text,
        "%s is slow to ask: \"%s\" has a request every %.1f cycles, and answers in %" PRIu64,
        stage_name(work, work->verdict.stage), bus->name,
        interval_of(&work->mapped->sum.channels[bus->channels[REQUEST]]),
        median_latency(work, index));
    bytes_format(&work->advice, "Have it ask sooner, or for more at a time.");
}

/* Whether a master's own time goes on its requests, and not on data that it is slow to move. */
static bool is_slow_to_ask(const struct wording *work, const struct stage *stage)
{
    uint64_t waited[BUS_ROLES] = {0};
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (uint32_t i = 0; i < stage->count[side]; i++) {
            uint32_t channel = stage->channels[side][i];
            const struct channel_ends *ends = &work->flow->stages.ends[channel];
            if (ends->bus != NO_INDEX)
                waited[ends->role] += work->flow->channels[channel].waited[!side];
        }
    }
    const struct bus_flow *bus = &work->flow->buses[bus_at(work, stage)];
    return 2.0 * (double)waited[RESPONSE] < work->verdict.saved &&
           (waited[WRITE_DATA] == 0 ||
            (double)bus->open_cycles < work->verdict.span - work->verdict.saved / 2);
}

static void blame_outside(struct wording *work, const struct stage *stage, uint32_t channel)
{
    work->found->cause = CAUSE_OUTSIDE;
    if (stage->is_master || stage->is_slave)
        bytes_format(&work->text, "whatever lies outside the design is slow to %s \"%s\"",
                     stage->is_master ? "use" : "answer",
                     work->mapped->design.buses[bus_at(work, stage)].name);
    else
        bytes_format(&work->text, "whatever lies outside the design is slow to %s \"%s\"",
                     stage->count[INPUTS] ? "take from" : "feed", channel_name(work, channel));
    bytes_format(&work->advice, "Look there: the design itself could go faster.");
}

static void blame_slave(struct wording *work, const struct stage *stage, double interval)
{
    uint32_t bus = bus_at(work, stage);
    work->found->cause = CAUSE_MEMORY;
    bytes_format(&work->text,
                 "%s is slow to answer: a request on \"%s\" takes %" PRIu64
                 " cycles, and it moves a beat every %.1f",
                 stage_name(work, work->verdict.stage), work->mapped->design.buses[bus].name,
                 median_latency(work, bus), interval);
    bool could_overlap = work->mapped->design.buses[bus].channels[RESPONSE] != NO_INDEX &&
                         work->flow->buses[bus].peak_open <= 1;
    bytes_format(&work->advice, "Make it answer sooner%s.",
                 could_overlap ? ", or let requests overlap" : "");
}

/* Whether the first tokens that it gives are those that it took, as a FIFO's are. */
static bool passes_unchanged(const struct wording *work, const struct stage *stage)
{
    const struct fabric_survey *survey = work->mapped->survey;
    size_t run = 0, counts[SIDES] = {0};
    uint64_t values[SIDES][TOKENS_COMPARED];
    if (stage->count[INPUTS] != 1 || stage->count[OUTPUTS] != 1)
        return false;
    while (survey->runs[run]->mapped != work->mapped)
        run++;
    struct token_reader reader;
    token_reader_open(&reader, survey->recording, survey->runs[run]);
    for (struct token token;
         counts[OUTPUTS] < TOKENS_COMPARED && token_reader_next(&reader, &token);)
        for (enum side side = INPUTS; side < SIDES; side++)
            if (token.channel == *stage->channels[side] && counts[side] < TOKENS_COMPARED)
                values[side][counts[side]++] = token.value;
    token_reader_close(&reader);
    size_t count = min_u64(counts[INPUTS], counts[OUTPUTS]);
    return count > 1 && memcmp(values[INPUTS], values[OUTPUTS], count * sizeof **values) == 0;
}

/* A buffer lacks room if a place is free again about as soon as a token has passed through. A
 * register that takes and gives by turns is one, whatever it computes, and so is a crossing. */
static bool blame_room(struct wording *work, const struct stage *stage, double interval)
{
    const struct occupancy *occupancy = &stage->occupancy;
    if (!occupancy->is_known || stage->count[INPUTS] != 1 || stage->count[OUTPUTS] != 1 ||
        stage->weight[OUTPUTS] != 1 || occupancy->peak < 1 || occupancy->has_backlog)
        return false;
    double turn = occupancy->peak * interval; /* of one place, from token to token */
    bool is_register =
        occupancy->needed == 1 && occupancy->first_latency == 1 && interval < 2 * FULL_RATE;
    if (!is_register && !is_crossing(&work->mapped->design, stage) &&
        (turn > 2 * FULL_RATE * (double)occupancy->first_latency || !passes_unchanged(work, stage)))
        return false;
    work->found->cause = CAUSE_FIFO;
    work->found->depth = max_u64(scaled_up(work, occupancy->peak), 2);
    bytes_format(&work->text, "%s holds only %s, and so passes one every %.1f cycles",
                 stage_name(work, work->verdict.stage),
                 count_text(whole_tokens(occupancy->peak), "token").text, interval);
    bytes_format(&work->advice,
                 "Give it room for %" PRIu64 ", so that it can take a token while it gives one.",
                 work->found->depth);
    return true;
}

/* Its own time may be spent on each token, or only between two. With few tokens that matters, and
 * the interval that was seen decides. */
static double own_interval(const struct stage *stage, const struct counts *channel)
{
    double tokens = fmax((double)channel->of[COUNT_ACTIVE], 1), time = busy_time(stage);
    return fmax(time / tokens, fmin(interval_of(channel), time / fmax(tokens - 1, 1)));
}

static void blame_stage(struct wording *work)
{
    const struct stage *stage = stage_at(work, work->verdict.stage);
    uint32_t channel = busiest_channel(work->mapped, stage);
    double interval = own_interval(stage, &work->mapped->sum.channels[channel]);
    if (stage->element == NO_INDEX) {
        blame_outside(work, stage, channel);
    } else if (stage->is_slave) {
        blame_slave(work, stage, interval);
    } else if (stage->is_master && is_slow_to_ask(work, stage)) {
        work->verdict.bus = bus_at(work, stage);
        blame_asking(work);
    } else if (!blame_room(work, stage, interval)) {
        bool is_taking = work->flow->stages.ends[channel].stages[INPUTS] == work->verdict.stage,
             is_between = stage->count[INPUTS] && stage->count[OUTPUTS] && !stage->is_master;
        work->found->cause = CAUSE_NODE;
        bytes_format(&work->text,
                     "%s %s \"%s\" only every %.1f cycles, even with nothing to wait for",
                     stage_name(work, work->verdict.stage),
                     is_taking ? "takes a token from" : "gives a token to",
                     channel_name(work, channel), interval);
        bytes_format(&work->advice, "%s",
                     passes_unchanged(work, stage)
                         ? "It only passes tokens on, so see what makes it refuse them."
                     : is_between
                         ? "Give it less to do, pipeline it, or share its work among copies."
                     : is_taking ? "Make it ready sooner, or share its work among copies."
                                 : "Make it offer its tokens sooner.");
    }
    const struct design *design = &work->mapped->design;
    if (design->channels[channel].clock)
        bytes_format(&work->text, "; on its clock, %s, that is %.1f cycles a token",
                     design->clocks[design->channels[channel].clock],
                     interval * (double)work->flow->channels[channel].edges /
                         (double)work->mapped->sum.cycles);
    if (work->verdict.peer_count == 0)
        return;
    bytes_format(&work->text, "; as slow, and to be mended with it: ");
    list_peers(work);
}

static void blame_clock(struct wording *work)
{
    const struct design *design = &work->mapped->design;
    uint32_t channel = work->verdict.channel;
    const char *clock = design->clocks[design->channels[channel].clock];
    work->found->cause = CAUSE_CLOCK;
    bytes_format(&work->text,
                 "%s moves a token on \"%s\" in every cycle of its clock, but %s is %.1f times as "
                 "slow as %s",
                 stage_name(work, work->verdict.stage), channel_name(work, channel), clock,
                 (double)work->mapped->sum.cycles / (double)work->flow->channels[channel].edges,
                 design->clocks[0]);
    bytes_format(&work->advice, "Speed up %s, or widen the channels that run on it.", clock);
}

static void blame_buffer(struct wording *work)
{
    const struct verdict *verdict = &work->verdict;
    /* It holds what arrives while a token goes the other way, and one more as that leaves. */
    uint64_t needed =
        max_u64(scaled_up(work, verdict->room),
                1 + scaled_up(work, (verdict->delay + 1) / fmax(work->found->interval, 1)));
    work->found->cause = CAUSE_FIFO;
    if (verdict->stage == NO_INDEX) {
        work->found->element = stage_at(work, verdict->other)->element;
        bytes_format(&work->text, "nothing buffers \"%s\": it stalls",
                     channel_name(work, verdict->channel));
        bytes_format(&work->advice, "Put a FIFO of about %" PRIu64 " there", needed);
    } else {
        uint64_t depth = whole_tokens(stage_at(work, verdict->stage)->occupancy.peak);
        work->found->depth = depth + max_u64(u64_of((double)needed - verdict->room), 1);
        bytes_format(&work->text, "%s is too shallow: it fills", stage_name(work, verdict->stage));
        bytes_format(&work->advice, "Deepen it from %" PRIu64 " to about %" PRIu64, depth,
                     work->found->depth);
    }
    bytes_format(&work->text,
                 " while %s waits for its other input, which comes a longer way, so a token passes "
                 "every %.1f cycles",
                 stage_name(work, verdict->other), work->found->interval);
    bytes_format(&work->advice, ", or shorten the other way.");
}

static void blame_loop(struct wording *work)
{
    work->found->cause = CAUSE_LOOP;
    bytes_format(&work->text, "the loop through ");
    list_peers(work);
    bytes_format(&work->text, " lets a token by every %.1f cycles", work->found->interval);
    bytes_format(&work->advice, "Shorten it, or carry several independent values around it.");
}

static void blame_latency(struct wording *work)
{
    uint32_t index = work->verdict.bus;
    const struct bus_link *bus = &work->mapped->design.buses[index];
    uint64_t open = work->flow->buses[index].peak_open;
    work->found->cause = CAUSE_MEMORY;
    bytes_format(&work->text,
                 "%s has at most %s open on \"%s\", where %s takes %" PRIu64 " cycles to answer",
                 stage_name(work, work->verdict.stage), count_text(open, "request").text, bus->name,
                 stage_name(work, work->verdict.other), median_latency(work, index));
    bytes_format(&work->advice,
                 "Allow it %" PRIu64 " outstanding requests instead of %" PRIu64
                 ", or lower the latency.",
                 scaled_up(work, (double)open), open);
}

/* Whether its tokens come from wider ones, or go on as such. */
static bool is_narrowed(const struct wording *work, uint32_t channel)
{
    const struct stages *stages = &work->flow->stages;
    uint32_t group = stage_at(work, stages->ends[channel].stages[INPUTS])->group;
    for (const struct stage *stage = stages->items; stage < stages->items + stages->count; stage++)
        if (stage->group == group && stage->count[INPUTS] == 1 && stage->count[OUTPUTS] == 1 &&
            stage->weight[OUTPUTS] != 1 && stage->occupancy.is_known)
            return true;
    return false;
}

static void blame_nothing(struct wording *work)
{
    const struct channel *channel = &work->mapped->design.channels[work->verdict.channel];
    work->found->cause = CAUSE_NONE;
    if (!is_saturated(work->flow, &work->verdict)) {
        bytes_format(&work->text, "none: no one block would save much if it were faster");
        return;
    }
    bytes_format(&work->text, "none: \"%s\" is in use in every cycle once the pipeline is full",
                 channel->name);
    const struct statistics *sum = &work->mapped->sum;
    uint64_t last = sum->channels[work->verdict.channel].of[COUNT_LAST];
    if (work->mapped->run_count == 1 && last < sum->cycles - sum->cycles / 4)
        bytes_format(&work->text, ", but only up to cycle %" PRIu64 " of %" PRIu64, last,
                     sum->cycles);
    if (is_narrowed(work, work->verdict.channel))
        bytes_format(&work->advice, "It has only %s; to go faster, widen it.",
                     count_text(channel->width, "bit").text);
}

static void state_prediction(struct wording *work)
{
    const struct verdict *verdict = &work->verdict;
    work->found->speedup = speedup_of(verdict);
    work->found->lost_cycles = u64_of(verdict->saved + 0.5);
    bytes_format(&work->advice, " That would raise the throughput %.2f times",
                 work->found->speedup);
    if (verdict->next != NO_INDEX)
        bytes_format(&work->advice, ", up to the pace of %s", stage_name(work, verdict->next));
    bytes_format(&work->advice, ".");
}

void diagnose_sampled(const struct mapped *mapped, struct bottleneck *found)
{
    static void (*const blames[])(struct wording *) = {
        [NO_LIMIT] = blame_nothing,    [LIMIT_STAGE] = blame_stage, [LIMIT_CLOCK] = blame_clock,
        [LIMIT_BUFFER] = blame_buffer, [LIMIT_LOOP] = blame_loop,   [LIMIT_LATENCY] = blame_latency,
        [LIMIT_ASKING] = blame_asking};
    struct wording work = {mapped, flow_of(mapped), .found = found};
    const struct verdict *verdict = &work.verdict;
    if (!work.flow || !rates_judge(mapped, work.flow, &work.verdict)) {
        found->text = xformat("not known: %s", work.flow ? "too few tokens moved"
                                                         : "not all its cycles were stored");
        return;
    }
    bool has_channel = verdict->limit <= LIMIT_LOOP && verdict->limit != LIMIT_STAGE;
    uint32_t channel =
        has_channel ? verdict->channel : busiest_channel(mapped, stage_at(&work, verdict->stage));
    found->element =
        verdict->stage == NO_INDEX ? NO_INDEX : stage_at(&work, verdict->stage)->element;
    found->interval = interval_of(&mapped->sum.channels[channel]);
    blames[verdict->limit](&work);
    if (verdict->limit != NO_LIMIT)
        state_prediction(&work);
    require_memory(!work.text.failed && !work.advice.failed && !work.names.failed);
    found->text = (char *)work.text.data;
    found->advice = (char *)work.advice.data;
    allocations_free(&work.names);
}
