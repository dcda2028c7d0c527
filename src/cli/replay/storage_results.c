#include "cli/replay/storage_results.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "cli/replay/storage_doubts.h"
#include "formats/json.h"
#include "storage/counters/objects.h"
#include "storage/read/ops.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    SHOWN_FILES = 10,
    ROW_SIDES = 2, /* recorded and replayed */
};

static const char *const side_names[ROW_SIDES] = {"recorded", "replayed"};

/* A kind of call, or a file. Replayed figures are means of the iterations. */
struct row {
    const char *name;
    const struct job_file *file;
    struct row_side {
        struct call_sums all, transfers;
        uint64_t median, tail; /* for a kind */
    } sides[ROW_SIDES];
};

struct results {
    const struct storage_replay *replay;
    const struct io_job *job;
    struct row kinds[OP_KIND_COUNT], total, *files;
    size_t kind_count, file_count;
    struct messages assumptions, omissions;
};

static void add_sums(struct row_side *side, const struct call_sums *sums, bool is_transfer,
                     uint64_t runs)
{
    const struct call_sums mean = {sums->calls / runs, sums->bytes / runs, sums->time / runs};
    add_words(&side->all, &mean, sizeof mean);
    if (is_transfer)
        add_words(&side->transfers, &mean, sizeof mean);
}

static int compare_rows(const void *left, const void *right)
{
    const struct row_side *a = ((const struct row *)left)->sides,
                          *b = ((const struct row *)right)->sides;
    uint64_t first = max_u64(a[0].all.time, a[1].all.time),
             second = max_u64(b[0].all.time, b[1].all.time);
    return (first < second) - (first > second);
}

static bool is_used(const struct row *row)
{
    return row->sides[0].all.calls || row->sides[1].all.calls;
}

static void gather_rows(struct results *results)
{
    const struct storage_replay *replay = results->replay;
    const struct figures *figures[ROW_SIDES] = {replay->recorded, replay->replayed};
    const uint64_t runs[ROW_SIDES] = {1, replay->iteration_count};
    for (unsigned kind = 0; kind < OP_KIND_COUNT; kind++) {
        struct row row = {.name = replayed_kind_name(kind)};
        for (size_t i = 0; i < ROW_SIDES; i++) {
            const struct kind_figures *of_kind = &figures[i]->kinds[kind];
            add_sums(&row.sides[i], &of_kind->sums, kind < DIRECTIONS, runs[i]);
            add_sums(&results->total.sides[i], &of_kind->sums, kind < DIRECTIONS, runs[i]);
            row.sides[i].median = latencies_percentile(&of_kind->latencies, OP_READ, 50);
            row.sides[i].tail = latencies_percentile(&of_kind->latencies, OP_READ, 99);
        }
        if (is_used(&row))
            results->kinds[results->kind_count++] = row;
    }
    for (size_t file = 0; file < results->job->file_count; file++) {
        struct row row = {.file = results->job->files[file]};
        for (size_t i = 0; i < ROW_SIDES; i++)
            for (size_t way = 0; file < figures[i]->file_count && way <= DIRECTIONS; way++)
                add_sums(&row.sides[i], &figures[i]->files[file].of[way], way < DIRECTIONS,
                         runs[i]);
        if (is_used(&row))
            *APPEND(results->files, results->file_count) = row;
    }
    qsort(results->kinds, results->kind_count, sizeof(struct row), compare_rows);
    if (results->file_count > 0)
        qsort(results->files, results->file_count, sizeof(struct row), compare_rows);
}

static const char *name_of(const struct row *row, struct short_text *scratch)
{
    return row->name ?: file_label(row->file, module_with_id(MODULE_DFS), scratch);
}

/* In bytes for each second that was spent in reads and writes; or 0. */
static uint64_t bandwidth_of(const struct row_side *side)
{
    const struct call_sums *sums = &side->transfers;
    return sums->time ? u64_of((double)sums->bytes * NS_PER_SECOND / (double)sums->time) : 0;
}

static uint64_t mean_latency(const struct row_side *side)
{
    return side->all.time / max_u64(side->all.calls, 1);
}

static struct short_text ratio_text(uint64_t recorded, uint64_t replayed)
{
    struct short_text text = {""};
    if (recorded)
        snprintf(text.text, sizeof text.text, "%.2f", (double)replayed / (double)recorded);
    return text;
}

static struct short_text bandwidth_text(const struct row_side *side)
{
    struct short_text text = {""};
    if (bandwidth_of(side))
        snprintf(text.text, sizeof text.text, "%.20s/s", size_text(bandwidth_of(side)).text);
    return text;
}

static void print_rows(const struct row rows[], size_t count, const char *subject)
{
    const struct column columns[] = {
        {"calls", NUMBERS},    {"bytes", NUMBERS},     {"time", NUMBERS},     {"replayed", NUMBERS},
        {"ratio", NUMBERS},    {"bandwidth", NUMBERS}, {"replayed", NUMBERS}, {"latency", NUMBERS},
        {"replayed", NUMBERS}, {subject, TEXTS}};
    struct table table = {FORMAT_TEXT, columns, COUNT_OF(columns), .indent = SUMMARY_INDENT};
    table_begin(&table);
    for (const struct row *row = rows; row < rows + count; row++) {
        const struct row_side *was = &row->sides[0], *is = &row->sides[1];
        struct short_text scratch,
            none = {""},
            texts[] = {was->all.bytes ? size_text(was->all.bytes) : none,
                       duration_text(was->all.time),
                       duration_text(is->all.time),
                       ratio_text(was->all.time, is->all.time),
                       bandwidth_text(was),
                       bandwidth_text(is),
                       duration_text(mean_latency(was)),
                       is->all.calls ? duration_text(mean_latency(is)) : none};
        struct cell cells[COUNT_OF(columns)] = {count_cell(was->all.calls),
                                                [COUNT_OF(columns) - 1] =
                                                    text_cell(name_of(row, &scratch))};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            cells[i + 1] = text_cell(texts[i].text);
        table_print_row(&table, cells);
    }
    table_end(&table);
}

static struct short_text result_text(const struct io_step *step, int64_t result)
{
    struct short_text text = {"success"};
    if (result < 0)
        snprintf(text.text, sizeof text.text, "%s",
                 op_error_name(&(struct op){.error = (uint16_t)-result}) ?: "an error");
    else if (step->kind < DIRECTIONS)
        snprintf(text.text, sizeof text.text, "%" PRId64 " bytes", result);
    return text;
}

static void each_difference(const struct results *results, enum format format)
{
    const struct storage_replay *replay = results->replay;
    for (size_t i = 0; i < min_u64(replay->outcome.difference_count, SHOWN_DIFFERENCES); i++) {
        const struct differing_step *difference = &replay->outcome.differences[i];
        const struct io_step *step = &difference->step;
        struct short_text scratch, at = {""}, was = result_text(step, expected_result(step)),
                                   is = result_text(step, difference->result);
        const char *kind = replayed_kind_name(step->kind),
                   *file = step->file == NO_FILE
                               ? plan_path(&replay->plan, step->path)
                               : name_of(&(struct row){.file = results->job->files[step->file]},
                                         &scratch);
        if (step->kind < DIRECTIONS)
            snprintf(at.text, sizeof at.text, " at %" PRIu64, step->offset);
        if (format == FORMAT_TEXT) {
            print_line("", "rank %" PRId64 ", %s of %s%s: recorded %s, replayed %s",
                       difference->rank, kind, file, at.text, was.text, is.text);
            continue;
        }
        json_begin_object(NULL);
        json_integer("rank", difference->rank);
        json_text("operation", kind);
        json_text("file", file);
        json_count_if("offset", step->kind < DIRECTIONS, step->offset);
        json_text(side_names[0], was.text);
        json_text(side_names[1], is.text);
        json_end_object();
    }
}

static void print_time(const char *heading, const struct storage_replay *replay, uint64_t recorded,
                       bool is_elapsed, const char *meaning)
{
    uint64_t least = UINT64_MAX, most = 0, sum = 0;
    for (size_t i = 0; i < replay->iteration_count; i++) {
        uint64_t time =
            is_elapsed ? replay->iterations[i].elapsed : replay->iterations[i].call_time;
        least = min_u64(least, time);
        most = max_u64(most, time);
        sum += time;
    }
    uint64_t mean = sum / max_u64(replay->iteration_count, 1);
    print_line(heading, "recorded %s, replayed %s, ratio %s; %s", duration_text(recorded).text,
               duration_text(mean).text, ratio_text(recorded, mean).text, meaning);
    if (replay->iteration_count > 1)
        print_line("", "the mean of %s, from %s to %s",
                   count_text(replay->iteration_count, "iteration").text, duration_text(least).text,
                   duration_text(most).text);
}

static void print_what_if(const struct what_if *what_if, uint64_t calls)
{
    struct short_text buffer = {""};
    if (what_if->buffer_size)
        snprintf(buffer.text, sizeof buffer.text, "a buffer of %.20s; ",
                 size_text(what_if->buffer_size).text);
    if (what_if->buffer_size || what_if->drops_syncs || what_if->keeps_open)
        print_line("What if", "%s%s%sthat leaves %s", buffer.text,
                   what_if->drops_syncs ? "no syncs; " : "",
                   what_if->keeps_open ? "files kept open; " : "", count_text(calls, "call").text);
}

static void print_text(const struct input *input, const struct results *results)
{
    const struct storage_replay *replay = results->replay;
    const struct storage_request *request = &replay->request;
    const struct row_side *total = results->total.sides;
    print_line("Replayed", "%s on %s, by %s with %s", count_text(total[0].all.calls, "call").text,
               count_text(results->file_count, "file").text,
               count_text(replay->plan.process_count, "process").text,
               count_text(replay->plan.thread_count, "thread").text);
    print_line("Target", "%s%s", request->place,
               !replay->target.type->evict ? ""
               : request->is_warm          ? "; the program's files start cached"
                                  : "; the program's files start uncached, and with --warm cached");
    if (request->keeps_files)
        print_line("Kept", "%s/%s", request->place, replay->root.text);
    print_what_if(&request->what_if, total[1].all.calls);
    print_time("I/O time", replay, total[0].all.time, false, "in calls, over all threads");
    print_time("Elapsed", replay, replay->recorded->elapsed, true,
               request->keeps_pace ? "with the program's pauses" : "the replay has no pauses");
    print_line("Calls", "each figure as recorded, and then as replayed; latencies are means");
    print_rows(results->kinds, results->kind_count, "call");
    print_line("Files", "%s",
               results->file_count > SHOWN_FILES ? "those that took longest; --format json has all"
                                                 : "the same");
    print_rows(results->files, min_u64(results->file_count, SHOWN_FILES), "file");
    if (replay->outcome.difference_count)
        print_line("Differs", "%s ended otherwise than recorded, such as:",
                   count_text(replay->outcome.difference_count, "call").text);
    else
        print_line("Results", "every call ended as recorded");
    each_difference(results, FORMAT_TEXT);
    print_messages("Assumed", &results->assumptions);
    print_messages("Skipped", &results->omissions);
    input_print_flaws(input, FORMAT_TEXT);
}

static void print_sides_json(const struct row *row)
{
    for (const struct row_side *side = row->sides; side < row->sides + ROW_SIDES; side++) {
        json_begin_object(side_names[side - row->sides]);
        json_count("calls", side->all.calls);
        json_count("bytes", side->all.bytes);
        json_count("time_ns", side->all.time);
        json_count_if("bytes_per_second", bandwidth_of(side), bandwidth_of(side));
        json_count_if("mean_ns", side->all.calls, mean_latency(side));
        if (row->name) {
            json_count_if("median_ns", side->median, side->median);
            json_count_if("p99_ns", side->tail, side->tail);
        }
        json_end_object();
    }
}

static void print_rows_json(const char *key, const struct row rows[], size_t count,
                            const char *subject)
{
    json_begin_array(key);
    for (const struct row *row = rows; row < rows + count; row++) {
        json_begin_object(NULL);
        json_text(subject, name_of(row, &(struct short_text){""}));
        print_sides_json(row);
        json_end_object();
    }
    json_end_array();
}

static void print_json(const struct input *input, const struct results *results)
{
    const struct storage_replay *replay = results->replay;
    json_begin_object(NULL);
    json_text("result", replay->outcome.difference_count ? "differ" : "match");
    json_text("target", replay->request.place);
    json_text("kept", replay->request.keeps_files ? replay->root.text : NULL);
    json_count("bytes_needed", replay->plan.bytes_needed);
    json_count("processes", replay->plan.process_count);
    json_count("threads", replay->plan.thread_count);
    json_count("recorded_elapsed_ns", replay->recorded->elapsed);
    print_sides_json(&results->total);
    json_begin_array("iterations");
    for (size_t i = 0; i < replay->iteration_count; i++) {
        json_begin_object(NULL);
        json_count("elapsed_ns", replay->iterations[i].elapsed);
        json_count("time_ns", replay->iterations[i].call_time);
        json_end_object();
    }
    json_end_array();
    print_rows_json("calls", results->kinds, results->kind_count, "operation");
    print_rows_json("files", results->files, results->file_count, "file");
    json_count("differing_calls", replay->outcome.difference_count);
    json_begin_array("differences");
    each_difference(results, FORMAT_JSON);
    json_end_array();
    json_messages("assumed", &results->assumptions);
    json_messages("skipped", &results->omissions);
    input_print_flaws(input, FORMAT_JSON);
    json_end_object();
}

void print_storage_replay(const struct input *input, const struct io_job *job,
                          const struct storage_replay *replay, enum format format)
{
    struct results results = {replay, job, .omissions.keeps_all = true};
    gather_rows(&results);
    state_assumptions(replay, job, &results.assumptions);
    state_omissions(replay, &results.omissions);
    (format == FORMAT_JSON ? print_json : print_text)(input, &results);
    messages_free(&results.assumptions);
    messages_free(&results.omissions);
    free(results.files);
}
