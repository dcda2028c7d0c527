#include "cli/diff.h"
#include "base/alloc.h"
#include "cli/cycle_options.h"
#include "cli/json.h"

#include <stdlib.h>

enum {
    TOLERANCE,
    FILTER,
    INVOCATION = FILTER + FILTER_OPTION_COUNT,
    FORMAT = INVOCATION + INVOCATION_OPTION_COUNT,
};

static bool read_tolerances(const struct arguments *arguments, struct tolerance *tolerance,
                            struct error *error)
{
    for (const struct given_option *given = arguments->given;
         given < arguments->given + arguments->given_count; given++) {
        if (given->option != TOLERANCE)
            continue;
        char *end;
        double number = strtod(given->value, &end);
        if (end == given->value || !(number >= 0) || (*end && strcmp(end, "%") != 0))
            return fail(
                error, "--tolerance takes a count or a percentage, such as 10 or 2.5%%, not \"%s\"",
                given->value);
        *(*end ? &tolerance->percent : &tolerance->count) = number;
        tolerance->is_given = true;
    }
    return true;
}

static int compare(struct comparison *work, const struct arguments *arguments)
{
    struct error error;
    for (size_t side = 0; side < 2; side++)
        if (!option_invocations(arguments, INVOCATION, &work->inputs[side], &error))
            return give_up(&error);
    if (!check_nodes_exist(&work->filter, &work->inputs[0].fabric, &error))
        return give_up(&error);
    if (work->format == FORMAT_JSON)
        json_begin_object(NULL);
    bool passes = diff_cycles(work);
    if (work->format == FORMAT_JSON) {
        json_flag("passes", passes);
        json_end_object();
    }
    for (size_t side = 0; side < 2; side++)
        input_warn_of_flaws(&work->inputs[side]);
    return passes ? EXIT_FINE : EXIT_ANSWER_IS_NO;
}

static int run_diff(const struct arguments *arguments)
{
    struct error error;
    struct comparison work = {0};
    char **paths = arguments->operands;
    if (!(arguments->operand_count == 2 || fail(&error, "diff: it takes two files, A and B")) ||
        !option_result_format(arguments, FORMAT, &work.format, &error) ||
        !option_filter(arguments, FILTER, &work.filter, &error) ||
        !read_tolerances(arguments, &work.tolerance, &error) ||
        !input_open(&work.inputs[0], (char *[]){paths[0], NULL}, SURVEY_QUICK, &error))
        return give_up(&error);
    int status = input_open(&work.inputs[1], paths + 1, SURVEY_QUICK, &error)
                     ? input_close(&work.inputs[1], compare(&work, arguments))
                     : give_up(&error);
    return input_close(&work.inputs[0], status);
}

const struct command diff_command = {
    .name = "diff",
    .usage = "A B [--tolerance N|P%]",
    .summary = "Compares two runs, and names the first divergence.\n"
               "Exits with 1 if they differ. With a tolerance, the events may differ, so long as\n"
               "the endings and outputs do not, and no count changes by more than that.",
    .example = "weft diff yesterday.weft today.weft --tolerance 2%",
    .options =
        {
            [TOLERANCE] = {"tolerance", 0, "N|P%", "may be given in both forms", NULL},
            [FILTER] = FILTER_OPTIONS,
            [INVOCATION] = INVOCATION_OPTIONS,
            [FORMAT] = RESULT_FORMAT_OPTION,
        },
    .required_operand = "A",
    .run = run_diff,
};
