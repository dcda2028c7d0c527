#include "cli/info.h"

enum {
    FORMAT
};

static int run_info(const struct arguments *arguments)
{
    struct error error;
    enum format format;
    struct input input;
    if (!option_result_format(arguments, FORMAT, &format, &error) ||
        !input_open(&input, arguments->operands, SURVEY_WITH_VERIFIABLE, &error))
        return give_up(&error);
    input_read_storage(&input);
    (format == FORMAT_JSON ? info_print_json : info_print_text)(&input);
    return input_close(&input, EXIT_FINE);
}

const struct command info_command = {
    .name = "info",
    .usage = "FILE...",
    .summary = "Sums a recording up on one screen.\n"
               "What ran, where the time went, findings, and whatever the recording lacks.",
    .example = "weft info run.weft",
    .options = {[FORMAT] = RESULT_FORMAT_OPTION},
    .required_operand = "FILE",
    .run = run_info,
};
