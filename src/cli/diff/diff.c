#include "cli/diff/diff.h"
#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "cli/common/cycle_options.h"
#include "formats/json.h"
#include "report/page.h"

#include <stdlib.h>

enum {
    OUTPUT,
    LAYER,
    TOLERANCE,
    TIME_TOLERANCE,
    TOKENS,
    FILTER,
    INVOCATION = FILTER + FILTER_OPTION_COUNT,
    FORMAT = INVOCATION + INVOCATION_OPTION_COUNT,
};

enum {
    STORAGE,
    FRAMES,
    CYCLES,
    LAYERS,
};

static const struct diff_layer *const layers[LAYERS] = {&storage_layer, &frames_layer,
                                                        &cycles_layer};

struct diffing {
    const struct arguments *arguments;
    struct comparison comparison;
    enum format format;
    bool is_compared[LAYERS], passes[LAYERS];
    struct messages skipped;
    struct error error;
};

static bool read_repeated_options(struct diffing *work)
{
    const char *const names[] = {layers[0]->name, layers[1]->name, layers[2]->name, NULL};
    struct arguments one = *work->arguments;
    for (size_t i = 0; i < one.given_count; i++) {
        size_t option = one.given[i].option, layer = 0;
        one.values[option] = one.given[i].value;
        if (option == LAYER && !option_choice(&one, LAYER, names, &layer, &work->error))
            return false;
        work->is_compared[layer] |= option == LAYER;
        if ((option == TOLERANCE || option == TIME_TOLERANCE) &&
            !tolerance_read(one.values[option], option == TIME_TOLERANCE,
                            option == TOLERANCE ? &work->comparison.tolerance
                                                : &work->comparison.time_tolerance,
                            &work->error))
            return false;
    }
    return true;
}

static bool lacks(struct diffing *work, size_t layer, const struct input *input)
{
    return layer == CYCLES   ? input_require_cycles(input, &work->error)
           : layer == FRAMES ? input_require_frames(input, &work->error)
                             : fail(&work->error, "%s has no storage", input->paths[0]);
}

/* Those that are asked for; or else all that both runs have. A run that should have had frames, and
 * has none, differs. */
static bool choose_layers(struct diffing *work)
{
    const struct input *inputs = work->comparison.inputs;
    bool is_chosen = work->arguments->values[LAYER], has_any = false;
    if (has_any_option(work->arguments, TOKENS, 1 + FILTER_OPTION_COUNT + INVOCATION_OPTION_COUNT))
        is_chosen = work->is_compared[CYCLES] = true;
    for (size_t layer = 0; layer < LAYERS; layer++) {
        bool is_in[] = {layers[layer]->is_in(&inputs[0]), layers[layer]->is_in(&inputs[1])};
        bool is_comparable = (is_in[0] && is_in[1]) || (layer == FRAMES && is_in[0] != is_in[1] &&
                                                        inputs[is_in[0]].recording.job_count > 0);
        if (work->is_compared[layer] && !is_comparable)
            return lacks(work, layer, &inputs[is_in[0]]);
        if (!is_chosen && !is_comparable && is_in[0] != is_in[1])
            messages_add(&work->skipped, "%s, which only %s has", layers[layer]->name,
                         is_in[0] ? "A" : "B");
        work->is_compared[layer] |= !is_chosen && is_comparable;
        has_any |= work->is_compared[layer];
    }
    return has_any || lacks(work, CYCLES, &inputs[cycles_layer.is_in(&inputs[0])]);
}

static void print_json(const struct diffing *work, const char *key, bool passes)
{
    json_begin_object(key);
    json_begin_array("layers");
    for (size_t layer = 0; layer < LAYERS; layer++) {
        if (!work->is_compared[layer])
            continue;
        json_begin_object(NULL);
        json_text("layer", layers[layer]->name);
        json_flag("passes", work->passes[layer]);
        json_end_object();
    }
    json_end_array();
    for (size_t layer = 0; layer < LAYERS; layer++)
        if (work->is_compared[layer])
            layers[layer]->print_json(&work->comparison);
    json_messages("not_compared", &work->skipped);
    json_flag("judges_times", work->comparison.time_tolerance.is_given);
    json_flag("passes", passes);
    json_end_object();
}

static void print_text(const struct diffing *work)
{
    bool is_first = true;
    for (size_t layer = 0; layer < LAYERS; layer++) {
        if (!work->is_compared[layer])
            continue;
        fputs(is_first ? "" : "\n", stdout);
        layers[layer]->print_text(&work->comparison);
        is_first = false;
    }
    for (size_t i = 0; i < messages_shown(&work->skipped); i++)
        print_line("Left out", "%s", messages_at(&work->skipped, i));
}

static bool write_page(struct diffing *work, const char *path, bool passes)
{
    const struct input *inputs = work->comparison.inputs;
    struct output output;
    if (!output_open(&output, path, FILE_PAGE, 0600, &work->error))
        return false;
    struct page *page = page_begin(output.stream);
    json_begin_object(NULL);
    json_text("kind", "diff");
    json_text("version", WEFT_VERSION);
    json_begin_array("sides");
    for (size_t side = 0; side < 2; side++) {
        json_begin_object(NULL);
        json_text("path", work->arguments->operands[side]);
        input_print_flaws(&inputs[side], FORMAT_JSON);
        json_end_object();
    }
    json_end_array();
    json_begin_array("options");
    for (size_t i = 0; i < work->arguments->given_count; i++) {
        size_t option = work->arguments->given[i].option;
        if (option < LAYER || option >= FORMAT)
            continue;
        char *text = xformat("--%s %s", work->arguments->command->options[option].name,
                             option == TOKENS ? "" : work->arguments->given[i].value);
        json_text(NULL, text);
        free(text);
    }
    json_end_array();
    print_json(work, "diff", passes);
    json_end_object();
    page_end(page);
    return output_commit(&output, &work->error);
}

static int compare(struct diffing *work)
{
    struct comparison *comparison = &work->comparison;
    const char *path = work->arguments->values[OUTPUT];
    if (!choose_layers(work))
        return give_up(&work->error);
    for (size_t side = 0; work->is_compared[CYCLES] && side < 2; side++)
        if (!option_invocations(work->arguments, INVOCATION, &comparison->inputs[side],
                                &work->error))
            return give_up(&work->error);
    if (!check_nodes_exist(&comparison->filter, &comparison->inputs[0].fabric, &work->error))
        return give_up(&work->error);
    bool passes = true;
    for (size_t layer = 0; layer < LAYERS; layer++)
        if (work->is_compared[layer])
            passes &= work->passes[layer] = layers[layer]->compare(comparison);
    if (path && !write_page(work, path, passes))
        return give_up(&work->error);
    if (work->format == FORMAT_JSON && !(path && strcmp(path, "-") == 0))
        print_json(work, NULL, passes);
    else if (!(path && strcmp(path, "-") == 0))
        print_text(work);
    for (size_t side = 0; side < 2; side++)
        input_warn_of_flaws(&comparison->inputs[side]);
    return passes ? EXIT_FINE : EXIT_ANSWER_IS_NO;
}

static int open_and_compare(struct diffing *work)
{
    const struct arguments *arguments = work->arguments;
    struct input *inputs = work->comparison.inputs;
    struct error *error = &work->error;
    char **paths = arguments->operands;
    const char *page = arguments->values[OUTPUT];
    work->comparison.ignores_timing = arguments->values[TOKENS];
    if (!(!arguments->values[TOKENS] ||
          !(arguments->values[TOLERANCE] ||
            has_any_option(arguments, FILTER, FILTER_OPTION_COUNT)) ||
          fail(error,
               "diff: --tokens compares all of them exactly, with no filter or tolerance")) ||
        !(arguments->operand_count == 2 || fail(error, "diff: it takes two files, A and B")) ||
        !option_result_format(arguments, FORMAT, &work->format, error) ||
        !option_filter(arguments, FILTER, &work->comparison.filter, error) ||
        !read_repeated_options(work) ||
        (page && !(page_is_built(error) && overwrite_claim(page, FILE_PAGE, error))) ||
        !input_open(&inputs[0], arguments, (char *[]){paths[0], NULL}, SURVEY_QUICK, error))
        return give_up(error);
    int status = input_open(&inputs[1], arguments, paths + 1, SURVEY_QUICK, error)
                     ? input_close(&inputs[1], compare(work))
                     : give_up(error);
    return input_close(&inputs[0], status);
}

static int run_diff(const struct arguments *arguments)
{
    struct diffing *work = xcalloc(1, sizeof *work);
    work->arguments = arguments;
    int status = open_and_compare(work);
    storage_changes_free(&work->comparison.storage);
    frame_changes_free(&work->comparison.frames);
    fabric_changes_free(&work->comparison.cycles);
    messages_free(&work->skipped);
    free(work);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .usage = "A B [--tolerance N|P%] [--time-tolerance T|P%] [-o PAGE.html]",
    .summary =
        "Compares two runs, layer by layer, and names the first divergence.\n"
        "Exits with 1 if they differ in storage counters, frames, outputs or cycles. With a\n"
        "tolerance, counts may change by that much, though never outputs or endings. Times\n"
        "are always shown, and fail only if B is slower by more than --time-tolerance.",
    .example = "weft diff yesterday.weft today.weft --tolerance 2% --time-tolerance 20%",
    .options =
        {
            [OUTPUT] = {"output", 'o', "PAGE", "also write a page that compares the two", NULL},
            [LAYER] = {"layer", 0, "LAYER", "only storage, frames or cycles; may repeat", NULL},
            [TOLERANCE] = {"tolerance", 0, "N|P%", "may be given in both forms", NULL},
            [TIME_TOLERANCE] = {"time-tolerance", 0, "T|P%", "likewise, such as 5ms and 20%", NULL},
            [TOKENS] = {"tokens", 0, NULL, "what crossed the channels, whatever its timing", NULL},
            [FILTER] = FILTER_OPTIONS,
            [INVOCATION] = INVOCATION_OPTIONS,
            [FORMAT] = RESULT_FORMAT_OPTION,
            SELECTION_OPTIONS,
            WAVEFORM_OPTIONS,
            FORCE_OPTION,
        },
    .required_operand = "A",
    .run = run_diff,
};
