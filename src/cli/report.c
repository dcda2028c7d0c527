#include "report/report.h"
#include "base/app/files/file.h"
#include "cli/common/cycle_options.h"
#include "cli/info/info.h"
#include "formats/json.h"
#include "report/page.h"

enum {
    OUTPUT,
    TIME,
    FILTER,
    INVOCATION = FILTER + FILTER_OPTION_COUNT,
};

struct reporting {
    struct input input;
    struct range window;
    struct filter filter;
    struct error error;
};

static bool read_window(const char *text, struct range *window, struct error *error)
{
    *window = (struct range){0, UINT64_MAX};
    return !text || parse_time_span(text, window, error);
}

static bool write_page(struct reporting *work, FILE *stream)
{
    struct report report;
    bool is_read = report_gather(&report, &work->input, work->window, &work->error);
    if (is_read) {
        struct page *page = page_begin(stream);
        report_write(&report, page, &work->filter);
        json_text("kind", "report");
        json_text("version", WEFT_VERSION);
        info_print_json("info", &work->input); /* last, with all the damage that has shown by now */
        json_end_object();
        page_end(page);
    }
    report_free(&report);
    return is_read;
}

static int run_report(const struct arguments *arguments)
{
    struct reporting work;
    const char *path = arguments->values[OUTPUT];
    if (!(path || fail(&work.error, "report: missing -o PAGE.html")) ||
        !page_is_built(&work.error) ||
        !read_window(arguments->values[TIME], &work.window, &work.error) ||
        !overwrite_claim(path, FILE_PAGE, &work.error) ||
        !input_open(&work.input, arguments, arguments->operands, SURVEY_FULL, &work.error))
        return give_up(&work.error);

    struct output output;
    bool is_done = option_cycles(arguments, FILTER, &work.input, &work.filter, &work.error) &&
                   output_open(&output, path, FILE_PAGE, 0600, &work.error) &&
                   output_finish(&output, write_page(&work, output.stream), &work.error);
    complain_of_each("damage: ", &work.input.recording.damage);
    return input_close(&work.input, is_done ? EXIT_FINE : give_up(&work.error));
}

const struct command report_command = {
    .name = "report",
    .usage = "FILE... -o PAGE.html",
    .summary =
        "Writes one interactive page that opens offline.\n"
        "It has the findings, a timeline, and storage, frames and cycles in detail. Of a long\n"
        "run it merges the shortest calls and plays back the first and last cycles; --time\n"
        "and --window give any part in full.",
    .example = "weft report run.weft -o run.html",
    .options =
        {
            [OUTPUT] = {"output", 'o', "PAGE", "the file to write", NULL},
            [TIME] = {"time", 0, "A-B", "only this part of the timeline, such as 1.5s-2s", NULL},
            [FILTER] = FILTER_OPTIONS,
            [INVOCATION] = INVOCATION_OPTIONS,
            SUBJECT_OPTIONS,
            WAVEFORM_OPTIONS,
            FORCE_OPTION,
        },
    .required_operand = "FILE",
    .run = run_report,
    .has_own_time = true,
};
