#include "accel/findings.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <stdlib.h>

enum evidence {
    IN_FRAME,   /* "first frame 3 (SUBJECT)" */
    NEAR_FRAME, /* "first SUBJECT, after the start of frame 3" */
    AS_STATED,  /* "first SUBJECT" */
};

static const struct finding_rule {
    const char *id;
    size_t incidents;
    const char *noun, *predicate;
    enum evidence evidence;
    const char *advice;
} rules[] = {
    {"failed-frame", offsetof(struct accel_survey, failed_frames), "frame", "failed", IN_FRAME,
     "`weft replay` tries it again; `weft extract` gives its buffers."},
    {"unfinished-frame", offsetof(struct accel_survey, unfinished_frames), "frame",
     "started and never seen to finish", IN_FRAME,
     "`weft replay` shows whether it hangs; `weft extract` gives its buffers."},
    {"refused-frame", offsetof(struct accel_survey, refused_frames), "frame",
     "could not be started", IN_FRAME, "Wait for a run before starting it again."},
    {"unsynced-write", offsetof(struct accel_survey, unsynced_writes), "frame",
     "started on bytes that were written with no sync", AS_STATED,
     "Sync the buffer to the device after writing it."},
    {"racing-read", offsetof(struct accel_survey, racing_reads), "readback",
     "took bytes that an unfinished run was bound to", NEAR_FRAME,
     "Wait for the run first, or bind a sub-buffer of only the bytes that it uses."},
    {"failed-call", offsetof(struct accel_survey, failed_calls), "XRT call", "failed", AS_STATED,
     "A replay leaves such calls out."},
};

static char *word_finding(const struct finding_rule *rule, const struct incidents *incidents)
{
    struct bytes text = {0};
    bytes_format(&text, "%s %s%s", count_text(incidents->count, rule->noun).text, rule->predicate,
                 incidents->count > 1 ? ", first " : ": ");
    if (rule->evidence == IN_FRAME)
        bytes_format(&text, "frame %" PRIu64 " (%s)", incidents->frame, incidents->subject);
    else
        bytes_format(&text, "%s", incidents->subject);
    if (rule->evidence == NEAR_FRAME)
        bytes_format(&text, ", after the start of frame %" PRIu64, incidents->frame);
    /* XRT's text goes on to repeat the health data over many lines. */
    int length = (int)strcspn(incidents->detail, "\n");
    if (length > 0)
        bytes_format(&text, ": %.*s", length, incidents->detail);
    if (incidents->health)
        bytes_format(&text, "; %s", incidents->health);
    require_memory(!text.failed);
    return (char *)text.data;
}

void accel_findings(const struct accel_survey *survey, struct findings *findings)
{
    for (const struct finding_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        const struct incidents *incidents = (const void *)((const char *)survey + rule->incidents);
        if (incidents->count)
            findings_add(findings,
                         (struct finding){rule->id, incidents->count, word_finding(rule, incidents),
                                          xstrdup(rule->advice)});
    }
}

void accel_state_gaps(const struct accel_survey *survey, struct messages *gaps)
{
    for (size_t i = 0; i < survey->process_count; i++)
        if (buffers_mode_of(survey->processes[i].stream) == BUFFERS_NONE)
            messages_add(gaps, "buffer contents were not recorded (--buffers none)");
    const struct incidents *unobserved = &survey->unobserved_inputs;
    if (unobserved->count)
        messages_add(gaps,
                     "%s of input was not recorded, because an unfinished run was bound to it: "
                     "first %s, after the start of frame %" PRIu64,
                     size_text(survey->unobserved_bytes).text, unobserved->subject,
                     unobserved->frame);
    if (survey->unexplained_addresses)
        messages_add(gaps,
                     "the program took the device address of %s and passed it as no argument; an "
                     "address stored inside a buffer is out of date in a replay",
                     count_text(survey->unexplained_addresses, "buffer").text);
}
