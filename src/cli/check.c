#include "accel/analysis/audit.h"
#include "cli/common/input.h"
#include "fabric/analysis/audit.h"
#include "fabric/analysis/findings.h"
#include "formats/json.h"
#include "storage/read/audit.h"

enum {
    FORMAT
};

struct checking {
    struct input *input;
    uint64_t events;
    struct findings violations;
};

static void audit_job(struct io_job *job, size_t number, void *context)
{
    (void)number;
    struct checking *checking = context;
    checking->events += io_audit(job, checking->input->storage.latest.by_module);
}

static void print_text(const struct checking *checking)
{
    const struct input *input = checking->input;
    uint64_t events = checking->events;
    const struct recording *recording = &input->recording;
    input_print_flaws(input, FORMAT_TEXT);
    for (size_t i = 0; i < checking->violations.count; i++)
        print_line("Violation", "%s", checking->violations.items[i].text);
    if (input_job_count(input) == 0 && input->fabric.run_count)
        print_line(recording->damage.count ? "Readable" : "Intact", "%s, %s",
                   count_text(input->fabric.run_count, "invocation").text,
                   count_text(events, "event").text);
    else if (recording->job_count == 0)
        print_line(recording->damage.count ? "Readable" : "Intact", "%s, %s",
                   count_text(input->storage.job_count, "log").text,
                   count_text(events, "traced operation").text);
    else
        print_line(recording->damage.count ? "Readable" : "Intact", "%s, %s, %s, %s",
                   count_text(recording->stream_count, "stream").text,
                   count_text(recording->chunk_count, "chunk").text,
                   count_text(events, "event").text, count_text(input->accel.frames, "frame").text);
}

static void print_json(const struct checking *checking)
{
    const struct input *input = checking->input;
    json_begin_object(NULL);
    json_flag("intact", input->recording.damage.count == 0);
    json_count("jobs", input->storage.job_count);
    json_count("streams", input->recording.stream_count);
    json_count("chunks", input->recording.chunk_count);
    json_count("events", checking->events);
    json_count("frames", input->accel.frames);
    json_count("invocations", input->fabric.run_count);
    json_begin_array("violations");
    for (size_t i = 0; i < checking->violations.count; i++)
        json_text(NULL, checking->violations.items[i].text);
    json_end_array();
    input_print_flaws(input, FORMAT_JSON);
    json_end_object();
}

static int run_check(const struct arguments *arguments)
{
    struct error error;
    enum format format;
    struct input input;
    if (!option_result_format(arguments, FORMAT, &format, &error) ||
        !input_open(&input, arguments, arguments->operands, SURVEY_QUICK, &error))
        return give_up(&error);
    struct checking checking = {&input, .events = accel_audit(&input.recording, &input.accel)};
    checking.events += fabric_audit(&input.fabric);
    input_survey_storage(&input, &(struct storage_visitor){audit_job, .context = &checking});
    fabric_hangs(&input.fabric, &checking.violations);
    fabric_violations(&input.fabric, &checking.violations);
    (format == FORMAT_JSON ? print_json : print_text)(&checking);
    int status = checking.violations.count ? EXIT_ANSWER_IS_NO : EXIT_FINE;
    findings_free(&checking.violations);
    return input_close(&input, status);
}

const struct command check_command = {
    .name = "check",
    .usage = "FILE...",
    .summary = "Verifies the checksums and ordering rules of recordings and logs.\n"
               "Exits with 1 if anything is damaged or missing, or a waveform hangs or breaks a "
               "handshake.",
    .example = "weft check run.weft",
    .options = {[FORMAT] = RESULT_FORMAT_OPTION, SELECTION_OPTIONS, WAVEFORM_OPTIONS},
    .required_operand = "FILE",
    .run = run_check,
};
