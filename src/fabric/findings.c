#include "fabric/findings.h"

#include "base/alloc.h"

#include <inttypes.h>

static const struct {
    enum run_ending ending;
    const char *id, *predicate, *advice;
} rules[] = {
    {RUN_DEADLOCKED, "deadlock", "deadlocked",
     "Deepen a FIFO that is full; if none is, a loop lacks its first token or an input is short."},
    {RUN_FAULTED, "device-error", "failed", "`weft dump cycles --window` shows what led to it."},
    {RUN_LEFT_TOKENS, "tokens-left-over", "left tokens over",
     "Make the streams that meet at that node equally long."},
    {RUN_OVER_LIMIT, "cycle-limit", "reached the cycle limit",
     "Raise the limit, or see whether a loop can end."},
};

void fabric_findings(const struct fabric_survey *survey, struct findings *findings)
{
    for (size_t r = 0; r < COUNT_OF(rules); r++) {
        const struct fabric_run *first = NULL;
        uint64_t count = 0;
        for (size_t i = survey->run_count; i-- > 0;)
            if (survey->runs[i]->outcome.ending == rules[r].ending)
                first = survey->runs[i], count++;
        if (!first)
            continue;
        const char *message = first->outcome.message;
        message += strncmp(message, DEADLOCK_PREFIX, strlen(DEADLOCK_PREFIX)) == 0
                       ? strlen(DEADLOCK_PREFIX)
                       : 0;
        char which[64] = "";
        if (survey->run_count > 1)
            snprintf(which, sizeof which, "%s invocation %zu", count > 1 ? ", first" : ":",
                     first->number);
        findings_add(
            findings,
            (struct finding){
                rules[r].id, count,
                xformat("%s %s%s at cycle %" PRIu64 "%s%s",
                        survey->run_count > 1 ? count_text(count, "invocation").text : "the kernel",
                        rules[r].predicate, which, first->cycles - (first->cycles > 0),
                        *message ? ": " : "", message),
                xstrdup(rules[r].advice)});
    }
}
