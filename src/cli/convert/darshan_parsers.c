/* weft under the names of Darshan's parsers, with their flags. */
#include "cli/common/input.h"
#include "cli/convert/darshan_text.h"

enum {
    SHOW_INCOMPLETE,
    VERSION,
    BASE, /* this and the next three are in the order of enum darshan_part */
    TOTAL,
    FILE_COUNTS,
    PERF,
    ALL
};

static int parse(const struct arguments *arguments, unsigned parts)
{
    if (arguments->values[VERSION]) {
        puts("weft " WEFT_VERSION);
        return EXIT_FINE;
    }
    struct error error;
    struct input input;
    if (!(arguments->operand_count || fail(&error, "%s: missing FILE", arguments->command->name)) ||
        !input_open(&input, arguments, arguments->operands, SURVEY_QUICK, &error))
        return give_up(&error);
    bool is_printed = darshan_print_input(&input, parts, &error);
    input_warn_of_flaws(&input);
    return input_close(&input, is_printed ? EXIT_FINE : give_up(&error));
}

static int run_parser(const struct arguments *arguments)
{
    unsigned parts = 0;
    for (unsigned option = BASE; option < ALL; option++)
        parts |= arguments->values[option] || arguments->values[ALL]
                     ? PART_RECORDS << (option - BASE)
                     : 0;
    return parse(arguments, parts ? parts : PART_RECORDS);
}

static int run_dxt_parser(const struct arguments *arguments)
{
    return parse(arguments, PART_TRACE);
}

#define COMMON_OPTIONS                                                                             \
    [SHOW_INCOMPLETE] = {"show-incomplete", 0, NULL, "accepted; incomplete data is always shown",  \
                         NULL},                                                                    \
    [VERSION] = {"version", 0, NULL, "print weft's version", NULL}

const struct command darshan_parser_command = {
    .name = "darshan-parser",
    .usage = "[OPTION...] FILE...",
    .summary = "Prints the counters of Darshan logs or recordings.",
    .example = "darshan-parser --total --perf job.darshan",
    .options =
        {
            COMMON_OPTIONS,
            [BASE] = {"base", 0, NULL, "every record; the default", NULL},
            [TOTAL] = {"total", 0, NULL, "each module's records added up", NULL},
            [FILE_COUNTS] = {"file", 0, NULL, "files and bytes by kind of use", NULL},
            [PERF] = {"perf", 0, NULL, "time and rate", NULL},
            [ALL] = {"all", 0, NULL, "all four", NULL},
        },
    .run = run_parser,
    .is_a_program = true,
};

const struct command darshan_dxt_parser_command = {
    .name = "darshan-dxt-parser",
    .usage = "[OPTION...] FILE...",
    .summary = "Prints the reads and writes that Darshan logs or recordings traced.",
    .example = "darshan-dxt-parser job.darshan",
    .options = {COMMON_OPTIONS},
    .run = run_dxt_parser,
    .is_a_program = true,
};
