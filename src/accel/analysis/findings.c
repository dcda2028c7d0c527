#include "accel/analysis/findings.h"

#include "accel/analysis/sites.h"
#include "base/app/alloc.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

#define LAYER "accelerator"

enum wording {
    IN_FRAME,   /* "first frame 3 (SUBJECT)" */
    NEAR_FRAME, /* "first SUBJECT, after the start of frame 3" */
    AT_PLACE,   /* "first SUBJECT", which names the frame */
    OF_CALL,    /* "first SUBJECT", which is in no frame */
};

static const struct finding_rule {
    const char *id;
    enum incident_kind kind;
    enum wording wording;
    const char *noun, *predicate, *advice;
} rules[] = {
    {"failed-frame", FAILED_FRAME, IN_FRAME, "frame", "failed",
     "`weft replay` tries it again; `weft extract` gives its buffers."},
    {"unfinished-frame", UNFINISHED_FRAME, IN_FRAME, "frame", "started and never seen to finish",
     "`weft replay` shows whether it hangs; `weft extract` gives its buffers."},
    {"refused-frame", REFUSED_FRAME, IN_FRAME, "frame", "could not be started",
     "Wait for a run before starting it again."},
    {"buffer-as-scalar", BUFFER_AS_SCALAR, AT_PLACE, "frame", "had a buffer passed as a scalar",
     "XRT's set_arg takes a subclass such as xrt::ext::bo for a scalar. Pass it as an xrt::bo."},
    {"unreachable-bank", UNREACHABLE_BANK, AT_PLACE, "use",
     "of a buffer in a bank that its argument cannot reach",
     "Make the buffer with kernel.group_id(argument). Otherwise XRT fails, or gives the kernel a "
     "copy that is never synced."},
    {"displaced-sub-buffer", DISPLACED_SUB_BUFFER, AT_PLACE, "frame",
     "had a sub-buffer whose device address is not where its parent says",
     "XRT loses an offset in a sub-buffer of a sub-buffer. Make it from the outermost buffer."},
    {"unsynced-write", UNSYNCED_WRITE, AT_PLACE, "frame",
     "started on bytes that were written with no sync",
     "Sync the buffer to the device after writing it."},
    {"racing-read", RACING_READ, NEAR_FRAME, "readback",
     "took bytes that an unfinished run was bound to",
     "Wait for the run first, or bind a sub-buffer of only the bytes that it uses."},
    {"changed-result", CHANGED_RESULT, AT_PLACE, "readback",
     "found a result changed since the last, with no run between",
     "Unless the program wrote there itself, the device's write came after its completion, or a "
     "sync left a stale cache line."},
    {"refused-context", REFUSED_CONTEXT, OF_CALL, "context", "could not be made",
     "A driver has only so many for all processes, 6 or 16 on an NPU. Share one among kernels, and "
     "drop those that are unused."},
    {"failed-call", FAILED_CALL, OF_CALL, "XRT call", "failed", "A replay leaves such calls out."},
};

static char *word_finding(const struct finding_rule *rule, const struct incidents *incidents,
                          const struct inventory *inventory)
{
    struct bytes text = {0}, designs = {0};
    describe_designs(inventory, &incidents->designs, &designs);
    bytes_format(&text, "%s %s%s", count_text(incidents->count, rule->noun).text, rule->predicate,
                 incidents->count > 1 ? ", first " : ": ");
    if (rule->wording == IN_FRAME)
        bytes_format(&text, "frame %" PRIu64 " (%s)", incidents->frame, incidents->subject);
    else
        bytes_format(&text, "%s", incidents->subject);
    if (designs.size)
        bytes_format(&text, ", of %s", (char *)designs.data);
    if (rule->wording == NEAR_FRAME)
        bytes_format(&text, ", after the start of frame %" PRIu64, incidents->frame);
    /* XRT's text goes on to repeat the health data over many lines. */
    int length = (int)strcspn(incidents->detail, "\n");
    if (length > 0)
        bytes_format(&text, ": %.*s", length, incidents->detail);
    if (incidents->health)
        bytes_format(&text, "; %s", incidents->health);
    require_memory(!text.failed);
    bytes_free(&designs);
    return (char *)text.data;
}

static void add_fault(const struct finding_rule *rule, const struct accel_survey *survey,
                      const struct xrt_sites *sites, struct findings *findings)
{
    const struct incidents *incidents = &survey->incidents.of[rule->kind];
    char *subject = rule->kind == REFUSED_CONTEXT ? NULL
                    : rule->wording == OF_CALL    ? xstrdup(incidents->subject)
                                                  : xformat("frame %" PRIu64, incidents->frame);
    /* Samples cannot say which of several starts was a given frame's. */
    char *site =
        rule->wording == OF_CALL
            ? NULL
            : xrt_busiest_site(sites,
                               1 << (rule->kind == RACING_READ || rule->kind == CHANGED_RESULT
                                         ? XRT_DOWNLOAD
                                         : XRT_START),
                               true);
    findings_add(findings,
                 (struct finding){rule->id, LAYER, incidents->count,
                                  word_finding(rule, incidents, &survey->inventory),
                                  xstrdup(rule->advice), .subject = subject, .site = site});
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
    finding->subject = xstrdup(survey->groups[0]->title);
    finding->text = xformat("transfers take longer than the frames: %s for %s up and %s down, "
                            "against %s in flight, most of it for %s",
                            duration_text(time).text, size_text(survey->uploads.bytes).text,
                            size_text(survey->downloads.bytes).text,
                            duration_text(survey->activity.flight_time).text, finding->subject);
    return time > survey->activity.flight_time && survey->frames >= 10
               ? time - survey->unchanged.time
               : 0;
}

/* The transfers between frames are another rule's matter. */
static uint64_t weigh_idleness(const struct accel_survey *survey, struct finding *finding)
{
    const struct idle_gap *longest = survey->activity.longest_gaps;
    uint64_t time = range_size(
        (struct range){survey->uploads.time + survey->downloads.time, survey->activity.idle.time});
    finding->count = survey->activity.idle.count;
    finding->subject = xformat("frame %" PRIu64, longest->next_frame);
    finding->text = xformat("the device was idle for %s in %s between frames, and busy for %s. The "
                            "longest is of %s, before %s",
                            duration_text(survey->activity.idle.time).text,
                            count_text(survey->activity.idle.count, "gap").text,
                            duration_text(survey->activity.flight_time).text,
                            duration_text(longest->time).text, finding->subject);
    return survey->activity.idle.count >= 10 && 2 * time > survey->activity.flight_time ? time : 0;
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
    finding->subject = xstrdup(worst->title);
    finding->text =
        xformat("%s of one run each, so short that starting them is most of their time. "
                "The worst is %s: a median of %s",
                count_text(finding->count, "frame").text, worst->title,
                duration_text(quantiles_at(&worst->times, 50)).text);
    return min_u64(time, survey->activity.flight_time);
}

static const struct cost_rule {
    const char *id;
    uint64_t (*weigh)(const struct accel_survey *survey, struct finding *finding);
    bool is_by_host; /* its time is the device's, and not each process's own */
    unsigned calls;  /* whose site it gives: a bit for each xrt_site_kind */
    const char *advice;
} cost_rules[] = {
    {"unchanged-uploads", weigh_unchanged, false, 1 << XRT_UPLOAD,
     "Unless a kernel changes them, upload them once, and sync only the range that is new."},
    {"transfer-bound", weigh_transfers, false, 1 << XRT_UPLOAD | 1 << XRT_DOWNLOAD,
     "Keep intermediate results on the device, and transfer for the next frame while one runs."},
    {"idle-device", weigh_idleness, true, 1 << XRT_START,
     "Prepare and start the next frame before waiting for this one, with a second set of buffers."},
    {"tiny-frames", weigh_tiny_frames, true, 1 << XRT_START,
     "Put many runs in one xrt::runlist, or give each more data."},
};

void accel_findings(const struct accel_survey *survey, struct recording *recording, uint64_t whole,
                    struct findings *findings)
{
    struct xrt_sites sites;
    xrt_sites_read(&sites, recording, NO_JOB);
    for (const struct finding_rule *rule = rules; rule < rules + COUNT_OF(rules); rule++)
        if (survey->incidents.of[rule->kind].count)
            add_fault(rule, survey, &sites, findings);
    for (size_t i = 0; survey->group_count && whole && i < COUNT_OF(cost_rules); i++) {
        struct finding finding = {cost_rules[i].id, .layer = LAYER};
        size_t side_by_side =
            cost_rules[i].is_by_host ? survey->activity.hosts : survey->process_count;
        double cost = (double)cost_rules[i].weigh(survey, &finding) / (double)side_by_side;
        if (is_costly(cost, (double)whole)) {
            finding.advice = xstrdup(cost_rules[i].advice);
            finding.site = xrt_busiest_site(&sites, cost_rules[i].calls, false);
            findings_add_costed(findings, finding, cost, (double)whole);
        } else {
            free(finding.text);
            free(finding.subject);
        }
    }
    xrt_sites_free(&sites);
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
    const struct incident_log *log = &survey->incidents;
    const struct incidents *unobserved = &log->of[UNOBSERVED_INPUT],
                           *unchecked = &log->of[UNCHECKED_FRAME],
                           *stale = &log->of[STALE_ARGUMENT];
    if (unobserved->count)
        messages_add(gaps,
                     "%s of input was not recorded, because an unfinished run was bound to it: "
                     "first %s, after the start of frame %" PRIu64,
                     size_text(log->unobserved_bytes).text, unobserved->subject, unobserved->frame);
    if (unchecked->count)
        messages_add(gaps,
                     "in %s, first frame %" PRIu64
                     ", up to %s of buffers were not checked, for writes with no sync or for "
                     "results; --buffers scan checks them all",
                     count_text(unchecked->count, "frame").text, unchecked->frame,
                     size_text(log->unchecked_bytes).text);
    if (stale->count)
        messages_add(gaps, "%s cannot be replayed: first %s, which is %s",
                     count_text(stale->count, "frame").text, stale->subject, stale->detail);
    if (log->unexplained_addresses)
        messages_add(gaps,
                     "the program took the device address of %s, which was found in no argument "
                     "and in no buffer; if a kernel gets it in some other form, it is out of date "
                     "in a replay",
                     count_text(log->unexplained_addresses, "buffer").text);
}

bool accel_has_window(const struct recording *recording)
{
    for (size_t i = 0; i < recording->stream_count; i++)
        if (stream_note(&recording->streams[i], NOTE_WINDOW))
            return true;
    return false;
}
