#include "fabric/analysis/findings.h"

#include "base/app/alloc.h"
#include "fabric/analysis/bottleneck.h"
#include "fabric/flow/faults.h"

#include <inttypes.h>

enum {
    LEAST_LOST_CYCLES = 100,
    LEAST_RELOADS = 10,
};

static const struct fault_rule {
    enum run_ending ending;
    bool is_for_sampled; /* then the message has the cycle, and RUN_STOPPED stands for any hang */
    bool is_for_races;
    const char *id, *predicate, *advice;
} rules[] = {
    {RUN_DEADLOCKED, true, false, "deadlock", "deadlocked",
     "Break the ring: one of these blocks must go on without what it waits for, or have more "
     "room."},
    {RUN_STOPPED, true, false, "stopped", "stopped with work open",
     "`weft dump cycles --window` shows what led to it, and `weft info --window` the pace before."},
    {RUN_DEADLOCKED, false, false, "deadlock", "deadlocked",
     "Deepen a FIFO that is full; if none is, a loop lacks its first token or an input is short."},
    {RUN_FAULTED, false, false, "device-error", "failed",
     "`weft dump cycles --window` shows what led to it."},
    {RUN_FAULTED, false, true, "memory-race", "failed",
     "Make the later access wait: lead the earlier one's result through a carry to its `after` "
     "operand."},
    {RUN_LEFT_TOKENS, false, false, "tokens-left-over", "left tokens over",
     "Make the streams that meet at that node equally long."},
    {RUN_OVER_LIMIT, false, false, "cycle-limit", "reached the cycle limit",
     "Raise the limit, or see whether a loop can end."},
};

static bool fits(const struct fault_rule *rule, const struct fabric_run *run)
{
    bool hangs = is_hang(&run->outcome),
         is_stuck = run->mapped->is_sampled && (hangs || run->outcome.ending == RUN_DEADLOCKED);
    return rule->is_for_sampled == is_stuck &&
           rule->is_for_races == (strstr(run->outcome.message, RACE_WORDS) != NULL) &&
           rule->ending == (hangs ? RUN_STOPPED : run->outcome.ending);
}

static void add_faults(const struct fabric_survey *survey, bool of_sampled,
                       struct findings *findings)
{
    for (size_t r = 0; r < COUNT_OF(rules); r++) {
        const struct fabric_run *first = NULL;
        uint64_t count = 0;
        for (size_t i = survey->run_count; rules[r].is_for_sampled == of_sampled && i-- > 0;)
            if (fits(&rules[r], survey->runs[i]))
                first = survey->runs[i], count++;
        if (!first)
            continue;
        const char *message = first->outcome.message;
        message += strncmp(message, DEADLOCK_PREFIX, strlen(DEADLOCK_PREFIX)) == 0
                       ? strlen(DEADLOCK_PREFIX)
                       : 0;
        char which[64] = "", when[48] = "";
        if (!of_sampled)
            snprintf(when, sizeof when, " at cycle %" PRIu64, first->cycles - (first->cycles > 0));
        if (survey->run_count > 1)
            snprintf(which, sizeof which, "%s invocation %zu", count > 1 ? ", first" : ":",
                     first->number);
        findings_add(findings,
                     (struct finding){
                         rules[r].id, FABRIC_LAYER, count,
                         xformat("%s %s%s%s%s%s",
                                 survey->run_count > 1 ? count_text(count, "invocation").text
                                 : of_sampled          ? "the design"
                                                       : "the kernel",
                                 rules[r].predicate, which, when, *message ? ": " : "", message),
                         xstrdup(rules[r].advice),
                         .subject = xformat("invocation %zu", first->number)});
    }
}

void fabric_hangs(const struct fabric_survey *survey, struct findings *findings)
{
    add_faults(survey, true, findings);
    for (size_t i = 0; i < survey->mapped_count; i++)
        find_unanswered_requests(survey->mapped[i], findings);
}

void fabric_violations(const struct fabric_survey *survey, struct findings *findings)
{
    static const struct {
        const char *id, *text, *advice;
    } kinds[VIOLATION_KINDS] = {{"valid-dropped", "valid fell before its token was taken",
                                 "Hold valid until ready is high too."},
                                {"data-changed", "data changed while its token was stalled",
                                 "Hold the data until ready is high too."},
                                {"unknown-handshake",
                                 "valid or ready became unknown, and counts as low",
                                 "Reset the register behind it, or connect it."},
                                {"unknown-data", "a token with unknown bits was offered",
                                 "Find the register or memory that was never written."}};
    for (uint32_t kind = 0; kind < VIOLATION_KINDS; kind++) {
        const struct fabric_run *run = NULL;
        const struct violation *first = NULL;
        uint64_t count = 0;
        for (size_t i = 0; i < survey->run_count; i++) {
            const struct run_outcome *outcome = &survey->runs[i]->outcome;
            count += outcome->violation_counts[kind];
            for (size_t k = 0; !first && k < outcome->violations_listed; k++)
                if (outcome->violations[k].kind == kind)
                    run = survey->runs[i], first = &outcome->violations[k];
        }
        if (!first)
            continue;
        const char *name = run->mapped->design.channels[first->channel].name;
        char which[48] = "";
        if (survey->run_count > 1)
            snprintf(which, sizeof which, " of invocation %zu", run->number);
        findings_add(
            findings,
            (struct finding){kinds[kind].id, FABRIC_LAYER, count,
                             xformat("%s: %s%s on \"%s\" at cycle %" PRIu64 "%s", kinds[kind].text,
                                     count > 1 ? count_text(count, "time").text : "",
                                     count > 1 ? ", first" : "once,", name, first->cycle, which),
                             xformat("%s `weft dump violations` lists them.", kinds[kind].advice),
                             .subject = xstrdup(name)});
    }
}

/* A kernel may lose a fifth of its cycles and be healthy. */
static bool is_much(uint64_t cycles, const struct mapped *mapped)
{
    return cycles >= LEAST_LOST_CYCLES && 5 * cycles >= mapped->total_cycles;
}

/* A testbench may go on long after its last token, so a fifth of the time up to that is much. */
static bool is_serious(const struct bottleneck *found, const struct mapped *mapped)
{
    return found->cause > CAUSE_NONE &&
           (is_much(found->lost_cycles, mapped) ||
            (found->lost_cycles >= LEAST_LOST_CYCLES && found->speedup >= 1.25));
}

static void add_losses(const struct mapped *mapped, double whole, struct findings *findings)
{
    const char *kernel = mapped->design.kernel;
    find_flow_faults(mapped, findings);
    struct bottleneck found = bottleneck_find(mapped);
    if (is_serious(&found, mapped))
        findings_add_costed(
            findings,
            (struct finding){"bottleneck", FABRIC_LAYER, 1,
                             xformat("%s loses %" PRIu64 " of its %s: %s", kernel,
                                     found.lost_cycles,
                                     count_text(mapped->total_cycles, "cycle").text, found.text),
                             xstrdup(found.advice),
                             .subject = xstrdup(found.element == NO_INDEX
                                                    ? kernel
                                                    : mapped->design.elements[found.element].name)},
            (double)found.lost_cycles, whole);
    bottleneck_free(&found);
    if (mapped->run_count >= LEAST_RELOADS && is_much(mapped->config_cycles, mapped))
        findings_add_costed(
            findings,
            (struct finding){"configuration", FABRIC_LAYER, mapped->run_count,
                             xformat("%s spends %" PRIu64 " of its %s on being configured, in %s",
                                     kernel, mapped->config_cycles,
                                     count_text(mapped->total_cycles, "cycle").text,
                                     count_text(mapped->run_count, "invocation").text),
                             xstrdup("Give each invocation more data, or widen the configuration "
                                     "port."),
                             .subject = xstrdup(kernel)},
            (double)mapped->config_cycles, whole);
}

void fabric_findings(const struct fabric_survey *survey, struct findings *findings)
{
    uint64_t whole = 0;
    fabric_hangs(survey, findings);
    add_faults(survey, false, findings);
    fabric_violations(survey, findings);
    for (size_t i = 0; i < survey->mapped_count; i++)
        whole += survey->mapped[i]->total_cycles;
    for (size_t i = 0; i < survey->mapped_count; i++)
        if (survey->mapped[i]->run_count)
            add_losses(survey->mapped[i], (double)whole, findings);
}
