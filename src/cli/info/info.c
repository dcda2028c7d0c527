#include "cli/info/info.h"

#include "storage/read/phases.h"

enum {
    FORMAT,
    WINDOW,
};

static void take_phase(const struct phase *phase, void *context)
{
    struct phase_summary *summary = context;
    if (summary->count++ > 0 && phase->duration <= summary->longest)
        return;
    summary->longest = phase->duration;
    snprintf(summary->name.text, sizeof summary->name.text, "%s", phase->name);
}

static void take_job(struct io_job *job, size_t number, void *phases)
{
    (void)number;
    each_phase(job, PHASES_UNMEASURED, take_phase, phases);
}

static int run_info(const struct arguments *arguments)
{
    struct error error;
    enum format format;
    struct input input;
    struct range window = ALL_CYCLES;
    if (!option_result_format(arguments, FORMAT, &format, &error) ||
        !option_window(arguments, WINDOW, &window, &error) ||
        !input_open(&input, arguments, arguments->operands, SURVEY_FULL, &error))
        return give_up(&error);
    if (arguments->values[WINDOW] && (!input_require_cycles(&input, &error) ||
                                      !(fabric_survey_window(&input.fabric, window, &error) ||
                                        fail_in(&error, "%s", input.paths[0]))))
        return input_close(&input, give_up(&error));
    struct phase_summary phases = {0};
    input_survey_storage(
        &input, &(struct storage_visitor){take_job, .context = &phases, .needs_findings = true});
    if (format == FORMAT_JSON)
        info_print_json(NULL, &input);
    else
        info_print_text(&input, &phases);
    return input_close(&input, EXIT_FINE);
}

const struct command info_command = {
    .name = "info",
    .usage = "FILE...",
    .summary = "Sums recordings or logs up on one screen.\n"
               "What ran, where the time went, findings, and whatever the recording lacks.",
    .example = "weft info run.weft",
    .options = {[FORMAT] = RESULT_FORMAT_OPTION,
                [WINDOW] = {"window", 0, "A-B", "of the fabric, only these cycles", NULL},
                SELECTION_OPTIONS,
                WAVEFORM_OPTIONS},
    .required_operand = "FILE",
    .run = run_info,
};
