#include "cli/replay_results.h"

#include "base/alloc.h"
#include "cli/info.h"
#include "formats/json.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static const char *ending_name(uint64_t state)
{
    return state == STATE_REFUSED ? "refused" : state_name(state);
}

/* With a tolerance, only the comparison with the recording can tell how far results varied. */
static bool is_varying(const struct board *board)
{
    return board->first_variation.kind &&
           !(board->directions.tolerance.is_given && board->counts.compared_frames);
}

/* "match" is never said of a replay that compared nothing, or that stopped short. */
static const char *verdict_of(const struct replay *replay)
{
    const struct replay_counts *counts = &replay->board->counts;
    return replay->board->first_difference.kind                ? "differ"
           : replay->end == REPLAY_HUNG                        ? "hang"
           : replay->end != REPLAY_COMPLETE                    ? "failed"
           : is_varying(replay->board)                         ? "vary"
           : counts->compared_frames > counts->doubtful_frames ? "match"
                                                               : "unverified";
}

static struct short_text time_text(const struct frame_group *group, uint64_t time)
{
    return group->timed_frames ? duration_text(time) : (struct short_text){""};
}

static void print_times(const struct accel_survey *survey, const struct replay *replay)
{
    static const struct column columns[] = {
        {"frames", true}, {"recorded", true}, {"replayed", true},
        {"ratio", true},  {"median", true},   {"90%", true},
        {"99%", true},    {"max", true},      {"kernel", false}};
    print_line(
        "Times",
        "from a frame's start until it was seen to complete: means, then the replay's spread");
    struct table table = {FORMAT_TEXT, columns, COUNT_OF(columns), .indent = SUMMARY_INDENT};
    table_begin(&table);
    for (size_t i = 0; i < survey->group_count; i++) {
        const struct frame_group *recorded = survey->groups[i], *replayed = &replay->groups[i];
        struct short_text texts[] = {time_text(recorded, mean_time(recorded)),
                                     time_text(replayed, mean_time(replayed)),
                                     {""},
                                     time_text(replayed, quantiles_at(&replayed->times, 50)),
                                     time_text(replayed, quantiles_at(&replayed->times, 90)),
                                     time_text(replayed, quantiles_at(&replayed->times, 99)),
                                     time_text(replayed, replayed->max_time)};
        if (mean_time(recorded) && mean_time(replayed))
            snprintf(texts[2].text, sizeof texts[2].text, "%.2f",
                     (double)mean_time(replayed) / (double)mean_time(recorded));
        struct cell cells[COUNT_OF(columns)] = {
            count_cell(recorded->frames), [COUNT_OF(columns) - 1] = text_cell(recorded->label)};
        for (size_t k = 0; k < COUNT_OF(texts); k++)
            cells[k + 1] = text_cell(texts[k].text);
        table_print_row(&table, cells);
    }
    table_end(&table);
}

static struct short_text element_text(const char *type, long double value)
{
    struct short_text text;
    int digits = strstr(type, "int")  ? LDBL_DECIMAL_DIG
                 : strstr(type, "64") ? DBL_DECIMAL_DIG
                                      : FLT_DECIMAL_DIG;
    snprintf(text.text, sizeof text.text, "%.*Lg", digits, value);
    return text;
}

static void print_difference(const struct board *board)
{
    const struct difference *first = &board->first_difference;
    const struct replay_counts *counts = &board->counts;
    if (first->kind == DIFFERENCE_OF_STATE)
        print_line("Differs",
                   "first at frame %" PRIu64 ", run %u, kernel %s: recorded as %s, replayed as %s",
                   first->place.frame, first->place.run, first->place.kernel,
                   ending_name(first->recorded), ending_name(first->replayed));
    else
        print_line("Differs",
                   "first at %s, byte %" PRIu64 ": recorded 0x%02" PRIx64 ", replayed 0x%02" PRIx64,
                   place_text(&first->place).text, first->place.byte, first->recorded,
                   first->replayed);
    if (first->type[0])
        print_line("", "that is element %" PRIu64 " of type %s: recorded %s, replayed %s",
                   first->element, first->type,
                   element_text(first->type, first->recorded_value).text,
                   element_text(first->type, first->replayed_value).text);
    else if (first->kind == DIFFERENCE_OF_BYTES && board->directions.tolerance.is_given)
        print_line("", "the tolerance is only for whole elements of a known type; see --type");
    if (board->directions.iterations > 1)
        print_line("", "first in iteration %" PRIu64, first->iteration);
    if (first->error[0])
        print_line("", "%s", first->error);
    if (first->has_rival)
        print_line("", "or in %s, which had the same bytes", place_text(&first->rival).text);
    print_line("", "%s in all, and %" PRIu64 " of the %s compared",
               count_text(counts->differing_frames, "frame").text, counts->differing_bytes,
               count_text(counts->compared_bytes, "byte").text);
}

static void print_coverage(const struct input *input, const struct replay *replay)
{
    const struct replay_counts *counts = &replay->board->counts;
    uint64_t frames = input->accel.frames;
    if (counts->compared_frames == 0)
        print_line("Verified", "nothing could be verified: %s",
                   replay->end != REPLAY_COMPLETE
                       ? "the replay stopped before any results"
                       : "the recording holds no results that were read back");
    else
        print_line("Verified", "%" PRIu64 " of %s could be verified%s", counts->compared_frames,
                   count_text(frames, "frame").text,
                   replay->end == REPLAY_COMPLETE && counts->compared_frames < frames
                       ? "; the results of the others were not read back"
                       : "");
    if (counts->doubtful_frames)
        print_line("", "%s cannot be judged: bytes differ that the host may have written meanwhile",
                   count_text(counts->doubtful_frames, "frame").text);
    if (counts->failed_again)
        print_line("", "%s failed again, as recorded",
                   count_text(counts->failed_again, "frame").text);
    if (counts->finished_now)
        print_line("", "%s that had not been seen to finish completed",
                   count_text(counts->finished_now, "frame").text);
}

static void print_variation(const struct board *board)
{
    const struct difference *first = &board->first_variation;
    if (first->kind)
        print_line("Varies", "first at %s, between iterations 0 and %" PRIu64 "; %s in all",
                   place_text(&first->place).text, first->iteration,
                   count_text(board->counts.varying_frames, "frame").text);
    else
        print_line("Steady", "%s gave the same results each time",
                   count_text(board->counts.watched_frames, "frame").text);
}

static void print_text(const struct input *input, const struct replay *replay)
{
    const struct board *board = replay->board;
    uint64_t iterations = board->directions.iterations;
    print_line("Replayed", "%" PRIu64 " of %s%s%s, through XRT %s", board->counts.frames,
               count_text(input->accel.frames * iterations, "frame").text,
               iterations > 1 ? " in " : "",
               iterations > 1 ? count_text(iterations, "iteration").text : "", board->xrt_version);
    print_times(&input->accel, replay);
    input_print_flaws(input, FORMAT_TEXT);
    print_coverage(input, replay);
    if (board->first_difference.kind)
        print_difference(board);
    if (board->first_variation.kind || (iterations > 1 && replay->end == REPLAY_COMPLETE))
        print_variation(board);
    if (board->counts.tolerated_elements)
        print_line("Tolerated", "%s, off by at most %.9g",
                   count_text(board->counts.tolerated_elements, "element").text,
                   board->counts.largest_tolerated);
    if (replay->end == REPLAY_HUNG)
        print_line("Hang", "%s", replay->cause.text);
    if (strcmp(verdict_of(replay), "match") == 0)
        print_line("Match", "%s of results, %s the recorded ones",
                   size_text(board->counts.compared_bytes).text,
                   board->counts.tolerated_elements ? "within the tolerance of" : "equal to");
}

static void print_place(const struct place *place, bool has_argument, bool has_byte)
{
    json_count("frame", place->frame);
    json_count("run", place->run);
    json_text("kernel", place->kernel);
    json_count_if("argument", has_argument && place->argument != SCRATCHPAD_ARGUMENT,
                  place->argument);
    json_text("parameter", has_argument && place->parameter[0] ? place->parameter : NULL);
    json_count_if("byte", has_byte, place->byte);
}

/* JSON has no number for a NaN or an infinity. */
static void print_element(const char *key, const char *type, long double value)
{
    if (*type && isfinite(value))
        json_number(key, element_text(type, value).text);
    else
        json_text(key, *type ? element_text(type, value).text : NULL);
}

static void print_variation_json(const struct board *board)
{
    json_count("watched_frames", board->counts.watched_frames);
    json_count("varying_frames", board->counts.varying_frames);
    if (!board->first_variation.kind) {
        json_text("first_variation", NULL);
        return;
    }
    json_begin_object("first_variation");
    print_place(&board->first_variation.place, true, false);
    json_count("iteration", board->first_variation.iteration);
    json_end_object();
}

static void print_times_json(const struct frame_group *recorded, const struct frame_group *replayed)
{
    json_begin_object(NULL);
    json_text("kernel", recorded->label);
    json_count("frames", recorded->frames);
    json_count_if("recorded_mean_ns", recorded->timed_frames, mean_time(recorded));
    json_count_if("replayed_mean_ns", replayed->timed_frames, mean_time(replayed));
    info_print_spread_json(replayed);
    json_end_object();
}

static void print_difference_json(const struct difference *difference)
{
    bool is_of_bytes = difference->kind == DIFFERENCE_OF_BYTES;
    json_begin_object("first_difference");
    print_place(&difference->place, is_of_bytes, is_of_bytes);
    json_count("iteration", difference->iteration);
    json_text("type", difference->type[0] ? difference->type : NULL);
    json_count_if("element", difference->type[0], difference->element);
    print_element("recorded_value", difference->type, difference->recorded_value);
    print_element("replayed_value", difference->type, difference->replayed_value);
    json_count_if("recorded_byte", is_of_bytes, difference->recorded);
    json_count_if("replayed_byte", is_of_bytes, difference->replayed);
    json_text("recorded_state", is_of_bytes ? NULL : ending_name(difference->recorded));
    json_text("replayed_state", is_of_bytes ? NULL : ending_name(difference->replayed));
    json_text("error", difference->error[0] ? difference->error : NULL);
    if (difference->has_rival) {
        json_begin_object("alternative");
        print_place(&difference->rival, true, true);
        json_end_object();
    } else {
        json_text("alternative", NULL);
    }
    json_end_object();
}

static void print_json(const struct input *input, const struct replay *replay)
{
    const struct board *board = replay->board;
    json_begin_object(NULL);
    json_text("result", verdict_of(replay));
    json_text("stopped", replay->end == REPLAY_COMPLETE ? NULL : replay->cause.text);
    json_text("xrt", board->xrt_version[0] ? board->xrt_version : NULL);
    json_count_if("device", board->directions.has_device, board->directions.device);
    json_count("iterations", board->directions.iterations);
    json_count("frames", input->accel.frames);
    json_count("replayed_frames", board->counts.frames);
    json_count("verified_frames", board->counts.compared_frames);
    json_count("differing_frames", board->counts.differing_frames);
    json_count("doubtful_frames", board->counts.doubtful_frames);
    json_count("frames_failed_again", board->counts.failed_again);
    json_count("frames_finished_now", board->counts.finished_now);
    json_count("compared_bytes", board->counts.compared_bytes);
    json_count("differing_bytes", board->counts.differing_bytes);
    json_count("tolerated_elements", board->counts.tolerated_elements);
    print_element("largest_tolerated", "float64", board->counts.largest_tolerated);
    print_variation_json(board);
    if (board->first_difference.kind)
        print_difference_json(&board->first_difference);
    else
        json_text("first_difference", NULL);
    json_begin_array("kernels");
    for (size_t i = 0; i < input->accel.group_count; i++)
        print_times_json(input->accel.groups[i], &replay->groups[i]);
    json_end_array();
    input_print_flaws(input, FORMAT_JSON);
    json_end_object();
}

int print_replay_results(const struct input *input, const struct replay *replay, enum format format)
{
    bool has_results = replay->board->counts.frames > 0 || replay->end == REPLAY_HUNG;
    if (format == FORMAT_JSON)
        print_json(input, replay);
    else if (has_results)
        print_text(input, replay);
    else
        input_warn_of_flaws(input);
    if (replay->end == REPLAY_FAILED)
        complain("%s: the replay stopped: %s", input->paths[0], replay->cause.text);

    if (replay->board->first_difference.kind || replay->end == REPLAY_HUNG ||
        is_varying(replay->board))
        return EXIT_ANSWER_IS_NO;
    /* Damage is an answer too, and closing the input gives it. */
    return replay->end == REPLAY_COMPLETE || input->recording.damage.count ? EXIT_FINE
                                                                           : EXIT_NOT_DONE;
}
