#include "fabric/analysis/missing.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "fabric/analysis/baseline.h"

static const struct {
    enum lack lack;
    const char *text;
} lacks[] = {
    {LACKS_STALLS, "stalls, idle cycles or the bottleneck"},
    {LACKS_TOKENS, "tokens, except at switches"},
    {LACKS_CONFIG_WRITES, "configuration writes by node"},
    {LACKS_HANDSHAKES, "stalled or starved channels, or FIFO occupancy"},
    {LACKS_SOME_EVENTS, "true counts, since it was filtered"},
};

static void state_lacks(const struct fabric_run *run, struct messages *gaps)
{
    struct bytes list = {0};
    for (size_t i = 0; i < COUNT_OF(lacks); i++)
        if (run->outcome.lacks & lacks[i].lack)
            bytes_format(&list, "%s%s", list.size ? "; " : "", lacks[i].text);
    require_memory(!list.failed);
    if (list.size)
        messages_add(gaps, "%s trace cannot give: %s",
                     *run->start.source ? "the imported" : "an unfinished", (char *)list.data);
    bytes_free(&list);
}

void fabric_state_gaps(const struct fabric_survey *survey, struct messages *gaps,
                       struct messages *left_out)
{
    size_t unfinished = 0;
    for (size_t i = 0; i < survey->run_count; i++) {
        const struct fabric_run *run = survey->runs[i];
        state_lacks(run, gaps);
        for (const char *line = run->outcome.gaps; *line; line += *line == '\n') {
            messages_add(gaps, "%.*s", (int)strcspn(line, "\n"), line);
            line = strchrnul(line, '\n');
        }
        if (run->outcome.violations_listed >= MOST_VIOLATIONS_LISTED - VIOLATION_KINDS)
            messages_add(left_out,
                         "all but an invocation's first %d violations; the findings count them all",
                         MOST_VIOLATIONS_LISTED - VIOLATION_KINDS);
        unfinished += run->outcome.ending == RUN_UNFINISHED;
        if (is_baseline(run)) {
            messages_add(left_out, "the cycle events: a baseline has only their statistics");
            continue;
        }
        if (filter_keeps_all(&run->start.filter))
            continue;
        struct bytes kept = {0};
        filter_describe(&run->start.filter, &kept);
        require_memory(!kept.failed);
        messages_add(left_out, "all cycle events but: %s%s", (char *)kept.data,
                     run->outcome.lacks & LACKS_SOME_EVENTS ? ""
                                                            : ". The statistics count them all");
        bytes_free(&kept);
    }
    if (unfinished)
        messages_add(gaps, "the trace of %s stops with no end, and is counted up to there",
                     count_text(unfinished, "invocation").text);
}

bool knows_element(const struct mapped *mapped, uint32_t element, enum count_field field)
{
    const struct element *of = &mapped->design.elements[element];
    switch (field) {
    case COUNT_STALL_IN:
    case COUNT_STALL_OUT:
    case COUNT_MEMORY_STALLS:
        return !(mapped->lacks & LACKS_STALLS);
    case COUNT_TOKENS_IN:
    case COUNT_TOKENS_OUT:
        return !(mapped->lacks & LACKS_TOKENS) || is_switch(of);
    case COUNT_CONFIG_WRITES:
        return !(mapped->lacks & LACKS_CONFIG_WRITES);
    case COUNT_OCCUPANCY:
    case COUNT_PEAK_OCCUPANCY:
        return !(mapped->lacks & LACKS_HANDSHAKES) && of->kind == ELEMENT_FIFO;
    default:
        return true;
    }
}

/* A route event shows a token go in and come out. */
bool knows_channel(const struct mapped *mapped, uint32_t channel, enum count_field field)
{
    const struct design *design = &mapped->design;
    uint32_t from = design->channels[channel].from, to = design->channels[channel].to;
    return !(mapped->lacks & LACKS_HANDSHAKES) ||
           (field == COUNT_ACTIVE && ((from != NO_INDEX && is_switch(&design->elements[from])) ||
                                      (to != NO_INDEX && is_switch(&design->elements[to]))));
}
