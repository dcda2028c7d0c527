#include "cli/convert/convert.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "base/text/extension.h"
#include "base/text/text.h"
#include "formats/xrt/replay_json.h"
#include "launch/process/variables.h"

#include <libgen.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

static bool convert_to_xrt(struct conversion *work)
{
    struct input *input = &work->input;
    char *path = xstrdup(work->path);
    struct replay_json_export request = {&input->recording, &input->accel, 0, dirname(path),
                                         &work->losses};
    if (input->fabric.run_count || (input_job_count(input) && !work->arguments->values[CUT]))
        messages_add(&work->losses, "the storage calls and cycles");
    bool is_written = option_count(work->arguments, PROCESS, &request.pid, &work->error) &&
                      input_require_frames(input, &work->error) &&
                      replay_json_export(&request, work->stream, &work->error);
    free(path);
    return is_written;
}

static const struct target {
    const char *name, *ending;
    bool (*write)(struct conversion *work);
    enum file_kind kind;
    bool chooses_cycles, chooses_calls, replaces_names, is_folder;
} targets[] = {
    {"weft", "weft", convert_to_weft, FILE_RECORDING, .chooses_calls = true,
     .replaces_names = true},
    {"darshan", "darshan", convert_to_darshan, FILE_DARSHAN_LOG, .chooses_calls = true,
     .replaces_names = true},
    {"xrt", "", convert_to_xrt, FILE_CAPTURE, .is_folder = true},
    {"loom", "trace", convert_to_loom, FILE_LOOM_TRACE, .chooses_cycles = true},
    {"perfetto", "json", convert_to_perfetto, FILE_PERFETTO, .chooses_cycles = true,
     .chooses_calls = true},
    {"vcd", "vcd", convert_to_vcd, FILE_VCD, .chooses_cycles = true},
    {"baseline", "baseline", convert_to_baseline, FILE_RECORDING, .chooses_cycles = true},
    {"folded", "folded", convert_to_folded, FILE_FOLDED, .chooses_calls = true}};

/* Without --to, the output's name tells. */
static bool choose_target(const struct arguments *arguments, size_t *target, struct error *error)
{
    const char *names[COUNT_OF(targets) + 1] = {0};
    const char *path = arguments->values[OUTPUT], *slash = strrchr(path, '/');
    const char *ending =
        strcmp(slash ? slash + 1 : path, REPLAY_JSON_NAME) == 0 ? "." : strrchr(path, '.');
    *target = COUNT_OF(targets);
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        names[i] = targets[i].name;
        *target = ending && strcasecmp(ending + 1, targets[i].ending) == 0 ? i : *target;
    }
    return option_choice(arguments, TO, names, target, error) &&
           (*target < COUNT_OF(targets) || fail(error, "convert: missing --to FORMAT")) &&
           (targets[*target].replaces_names || !arguments->values[ANONYMIZE] ||
            fail(error, "convert: --anonymize is not for --to %s; convert to weft first",
                 targets[*target].name)) &&
           (targets[*target].is_folder || !arguments->values[PROCESS] ||
            fail(error, "convert: --process is for --to xrt")) &&
           (targets[*target].chooses_cycles ||
            !has_any_option(arguments, FILTER, FILTER_OPTION_COUNT + INVOCATION_OPTION_COUNT) ||
            fail(error, "convert: cycles cannot be chosen for --to %s", targets[*target].name));
}

/* A capture is named by its folder, or by the JSON file in that. */
static bool claim_output(struct conversion *work, const struct target *target)
{
    const char *name = work->arguments->values[OUTPUT];
    bool is_folder = target->is_folder && !has_extension(name, ".json");
    if (is_folder && strcmp(name, "-") == 0)
        return fail(&work->error, "convert: --to xrt writes a folder");
    work->path = is_folder ? xformat("%s/" REPLAY_JSON_NAME, name) : xstrdup(name);
    return overwrite_claim(work->path, target->kind, &work->error);
}

static bool write_output(struct conversion *work, const struct target *target)
{
    const char *name = work->arguments->values[OUTPUT];
    if (work->input.selection.criteria && (!target->chooses_calls || work->arguments->values[CUT]))
        return fail(&work->error, "convert: storage calls cannot be chosen %s%s",
                    target->chooses_calls ? "along with frames" : "for --to ",
                    target->chooses_calls ? "" : target->name);
    if (!input_cut(&work->input, work->arguments, CUT, &work->error))
        return false;
    bool is_made = strcmp(name, work->path) != 0 && mkdir(name, 0700) == 0;
    struct output output;
    bool is_done = output_open(&output, work->path, target->kind, 0600, &work->error);
    work->stream = is_done ? output.stream : NULL;
    is_done = is_done && output_finish(&output, target->write(work), &work->error);
    if (is_made && !is_done)
        rmdir(name);
    return is_done;
}

static bool read_log_options(const struct arguments *arguments, struct conversion *work)
{
    const char *flag = arguments->values[NO_THREAD_IDS];
    return !flag || parse_flag(*flag ? flag : "1", &work->log.lacks_thread_ids) ||
           fail(&work->error, VARIABLE_NO_THREAD_IDS " takes 1 or 0, not \"%s\"", flag);
}

static int run_convert(const struct arguments *arguments)
{
    struct aliases aliases = {0};
    struct conversion work = {arguments, .aliases = arguments->values[ANONYMIZE] ? &aliases : NULL};
    size_t target;
    if (!(arguments->values[OUTPUT] || fail(&work.error, "convert: missing -o OUT")) ||
        !choose_target(arguments, &target, &work.error) ||
        (work.aliases && !aliases_begin(&aliases, arguments->values[KEY], &work.error)) ||
        !read_log_options(arguments, &work) || !claim_output(&work, &targets[target]) ||
        !input_open(&work.input, arguments, arguments->operands, SURVEY_QUICK, &work.error)) {
        free(work.path);
        return give_up(&work.error);
    }

    bool is_done = write_output(&work, &targets[target]);
    input_warn_of_flaws(&work.input);
    if (is_done)
        complain_of_each("the output lacks ", &work.losses);
    messages_free(&work.losses);
    aliases_free(&aliases);
    free(work.path);
    return input_close(&work.input, is_done ? EXIT_FINE : give_up(&work.error));
}

const struct command convert_command = {
    .name = "convert",
    .usage = "FILE... --to weft|darshan|xrt|loom|perfetto|vcd|baseline|folded [OPTION...] -o OUT",
    .summary =
        "Imports, exports, merges and cuts recordings and other tools' files.\n"
        "Names whatever the output cannot hold. A recording holds any number of jobs as they\n"
        "are. A Darshan log holds one, so several become one, with their ranks in turn.\n"
        "XRT's capture is a folder with a replay.json, for xrt-replay.\n"
        "A LOOM trace holds one invocation, and X.stat is written beside X.trace.\n"
        "Perfetto gets all the layers on one timeline, as JSON. A VCD holds one invocation.\n"
        "A baseline has only the statistics of cycles, for `weft diff`.\n"
        "Folded stacks are for flame-graph tools.",
    .example = "weft convert run.weft --to darshan -o run.darshan",
    .options =
        {
            [TO] = {"to", 0, "weft|darshan|xrt|loom|perfetto|vcd|baseline|folded",
                    "by default, as OUT ends", NULL},
            [OUTPUT] = {"output", 'o', "OUT", "the file to write", NULL},
            [ANONYMIZE] = {"anonymize", 0, NULL, "replace names and ids, and drop what is unknown",
                           NULL},
            [KEEP_DATA] = {"keep-data", 0, NULL,
                           "with --anonymize: keep frames and cycles as they are", NULL},
            [KEY] = {"key", 0, "SECRET", "for the same aliases each time; by default, random",
                     "WEFT_KEY"},
            [PROCESS] = {"process", 0, "PID", "for xrt: only this process's frames", NULL},
            [NO_THREAD_IDS] = {"no-thread-ids", 0, NULL,
                               "for darshan: a trace that its 3.5 and older can read",
                               VARIABLE_NO_THREAD_IDS},
            [CUT] = CUT_OPTIONS,
            [FILTER] = FILTER_OPTIONS,
            [INVOCATION] = INVOCATION_OPTIONS,
            SELECTION_OPTIONS,
            WAVEFORM_OPTIONS,
            FORCE_OPTION,
        },
    .required_operand = "FILE",
    .run = run_convert,
};
