#include "accel/findings.h"

#include "base/alloc.h"
#include "store/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#define LAYER "accelerator"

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

static void add_fault(const struct finding_rule *rule, const struct incidents *incidents,
                      struct findings *findings)
{
    char *subject = rule->incidents == offsetof(struct accel_survey, failed_calls)
                        ? xstrdup(incidents->subject)
                        : xformat("frame %" PRIu64, incidents->frame);
    findings_add(findings,
                 (struct finding){rule->id, LAYER, incidents->count, word_finding(rule, incidents),
                                  xstrdup(rule->advice), .subject = subject});
}

/* Each of these fills in the count and the texts, and gives the time at stake: 0 for none. */

static uint64_t weigh_unchanged(const struct accel_survey *survey, struct finding *finding)
{
    const struct buffer_row *worst = &survey->most_unchanged;
    finding->count = survey->unchanged.count;
    finding->subject = xformat("buffer #%" PRIu64, worst->id);
    finding->text =
        xformat("%s of the %s uploaded had not changed since their last upload. The "
                "worst is %s: %s in %s",
                size_text(survey->unchanged.bytes).text, size_text(survey->uploads.bytes).text,
                finding->subject, size_text(worst->unchanged.bytes).text,
                count_text(worst->unchanged.count, "upload").text);
    return survey->unchanged.time;
}

static uint64_t weigh_transfers(const struct accel_survey *survey, struct finding *finding)
{
    uint64_t time = survey->uploads.time + survey->downloads.time;
    finding->count = survey->uploads.count + survey->downloads.count;
    finding->subject = xstrdup(survey->groups[0]->label);
    finding->text = xformat("transfers take longer than the frames: %s for %s up and %s down, "
                            "against %s in flight, most of it for %s",
                            duration_text(time).text, size_text(survey->uploads.bytes).text,
                            size_text(survey->downloads.bytes).text,
                            duration_text(survey->flight_time).text, finding->subject);
    return time > survey->flight_time && survey->frames >= 10 ? time - survey->unchanged.time : 0;
}

/* The transfers between frames are another rule's matter. */
static uint64_t weigh_idleness(const struct accel_survey *survey, struct finding *finding)
{
    const struct idle_gap *longest = survey->longest_gaps;
    uint64_t time = range_size(
        (struct range){survey->uploads.time + survey->downloads.time, survey->idle.time});
    finding->count = survey->idle.count;
    finding->subject = xformat("frame %" PRIu64, longest->next_frame);
    finding->text =
        xformat("the device was idle for %s in %s between frames, and busy for %s. The "
                "longest is of %s, before %s",
                duration_text(survey->idle.time).text, count_text(survey->idle.count, "gap").text,
                duration_text(survey->flight_time).text, duration_text(longest->time).text,
                finding->subject);
    return survey->idle.count >= 10 && 2 * time > survey->flight_time ? time : 0;
}

static uint64_t weigh_tiny_frames(const struct accel_survey *survey, struct finding *finding)
{
    const struct frame_group *worst = NULL;
    uint64_t time = 0;
    for (size_t i = survey->group_count; i-- > 0;) {
        const struct frame_group *group = survey->groups[i];
        if (group->single_runs < 1000 || quantiles_at(&group->times, 50) >= 100000)
            continue;
        worst = group;
        time += group->total_time;
        finding->count += group->single_runs;
    }
    if (!worst)
        return 0;
    finding->subject = xstrdup(worst->label);
    finding->text =
        xformat("%s of one run each, so short that starting them is most of their time. "
                "The worst is %s: a median of %s",
                count_text(finding->count, "frame").text, worst->label,
                duration_text(quantiles_at(&worst->times, 50)).text);
    return min_u64(time, survey->flight_time);
}

static const struct cost_rule {
    const char *id;
    uint64_t (*weigh)(const struct accel_survey *survey, struct finding *finding);
    const char *advice;
} cost_rules[] = {
    {"unchanged-uploads", weigh_unchanged,
     "Unless a kernel changes them, upload them once, and sync only the range that is new."},
    {"transfer-bound", weigh_transfers,
     "Keep intermediate results on the device, and transfer for the next frame while one runs."},
    {"idle-device", weigh_idleness,
     "Prepare and start the next frame before waiting for this one, with a second set of buffers."},
    {"tiny-frames", weigh_tiny_frames,
     "Put many runs in one xrt::runlist, or give each more data."},
};

void accel_findings(const struct accel_survey *survey, uint64_t whole, struct findings *findings)
{
    for (const struct finding_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        const struct incidents *incidents = (const void *)((const char *)survey + rule->incidents);
        if (incidents->count)
            add_fault(rule, incidents, findings);
    }
    for (size_t i = 0; survey->group_count && whole && i < COUNT_OF(cost_rules); i++) {
        struct finding finding = {cost_rules[i].id, .layer = LAYER};
        /* Processes have the device at the same time. */
        double cost = (double)cost_rules[i].weigh(survey, &finding) / (double)survey->process_count;
        if (is_costly(cost, (double)whole)) {
            finding.advice = xstrdup(cost_rules[i].advice);
            findings_add_costed(findings, finding, cost, (double)whole);
        } else {
            free(finding.text);
            free(finding.subject);
        }
    }
}

void accel_state_gaps(const struct accel_survey *survey, const struct recording *recording,
                      struct messages *gaps, struct messages *left_out)
{
    for (size_t i = 0; i < recording->stream_count; i++) {
        const char *kept = stream_note(&recording->streams[i], NOTE_WINDOW);
        if (kept)
            messages_add(left_out, "%s%s",
                         *kept ? "all frames but " : "XRT's calls, whose capture was turned off",
                         kept);
    }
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

bool accel_has_window(const struct recording *recording)
{
    for (size_t i = 0; i < recording->stream_count; i++)
        if (stream_note(&recording->streams[i], NOTE_WINDOW))
            return true;
    return false;
}
