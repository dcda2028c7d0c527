#include "cli/replay_results.h"

#include "base/alloc.h"
#include "formats/json.h"

#include <inttypes.h>

static const char *ending_name(uint64_t state)
{
    return state == STATE_REFUSED ? "refused" : state_name(state);
}

/* "match" is never said of a replay that compared nothing, or that stopped short. */
static const char *verdict_of(const struct replay *replay)
{
    const struct replay_counts *counts = &replay->board->counts;
    return replay->board->first_difference.kind                ? "differ"
           : replay->end == REPLAY_HUNG                        ? "hang"
           : replay->end != REPLAY_COMPLETE                    ? "failed"
           : counts->compared_frames > counts->doubtful_frames ? "match"
                                                               : "unverified";
}

static uint64_t replayed_mean(const struct replayed_time *time)
{
    return time->frames ? time->total_time / time->frames : 0;
}

static void print_times(const struct accel_survey *survey, const struct board *board)
{
    static const struct column columns[] = {{"frames", true},
                                            {"recorded", true},
                                            {"replayed", true},
                                            {"ratio", true},
                                            {"kernel", false}};
    print_line("Times", "mean for a frame, from its start until it was seen to complete");
    struct table table = {FORMAT_TEXT, columns, COUNT_OF(columns), .indent = SUMMARY_INDENT};
    table_begin(&table);
    for (size_t i = 0; i < survey->group_count; i++) {
        uint64_t recorded = mean_time(survey->groups[i]),
                 replayed = replayed_mean(&board->times[i]);
        char ratio[32] = "";
        if (recorded && replayed)
            snprintf(ratio, sizeof ratio, "%.2f", (double)replayed / (double)recorded);
        struct short_text times[] = {duration_text(recorded), duration_text(replayed)};
        table_print_row(&table,
                        (struct cell[]){count_cell(survey->groups[i]->frames),
                                        text_cell(recorded ? times[0].text : NULL),
                                        text_cell(replayed ? times[1].text : NULL),
                                        text_cell(ratio), text_cell(survey->groups[i]->label)});
    }
    table_end(&table);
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

static void print_text(const struct input *input, const struct replay *replay)
{
    const struct board *board = replay->board;
    print_line("Replayed", "%" PRIu64 " of %s, through XRT %s", board->counts.frames,
               count_text(input->accel.frames, "frame").text, board->xrt_version);
    print_times(&input->accel, board);
    input_print_flaws(input, FORMAT_TEXT);
    print_coverage(input, replay);
    if (board->first_difference.kind)
        print_difference(board);
    if (replay->end == REPLAY_HUNG)
        print_line("Hang", "%s", replay->cause.text);
    if (strcmp(verdict_of(replay), "match") == 0)
        print_line("Match", "%s of results, equal to the recorded ones",
                   size_text(board->counts.compared_bytes).text);
}

static void print_place(const struct place *place, bool has_byte)
{
    json_count("frame", place->frame);
    json_count("run", place->run);
    json_text("kernel", place->kernel);
    json_count_if("argument", has_byte && place->argument != SCRATCHPAD_ARGUMENT, place->argument);
    json_text("parameter", has_byte && place->parameter[0] ? place->parameter : NULL);
    json_count_if("byte", has_byte, place->byte);
}

static void print_difference_json(const struct difference *difference)
{
    bool is_of_bytes = difference->kind == DIFFERENCE_OF_BYTES;
    json_begin_object("first_difference");
    print_place(&difference->place, is_of_bytes);
    json_count_if("recorded_byte", is_of_bytes, difference->recorded);
    json_count_if("replayed_byte", is_of_bytes, difference->replayed);
    json_text("recorded_state", is_of_bytes ? NULL : ending_name(difference->recorded));
    json_text("replayed_state", is_of_bytes ? NULL : ending_name(difference->replayed));
    json_text("error", difference->error[0] ? difference->error : NULL);
    if (difference->has_rival) {
        json_begin_object("alternative");
        print_place(&difference->rival, true);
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
    json_count("frames", input->accel.frames);
    json_count("replayed_frames", board->counts.frames);
    json_count("verified_frames", board->counts.compared_frames);
    json_count("differing_frames", board->counts.differing_frames);
    json_count("doubtful_frames", board->counts.doubtful_frames);
    json_count("frames_failed_again", board->counts.failed_again);
    json_count("frames_finished_now", board->counts.finished_now);
    json_count("compared_bytes", board->counts.compared_bytes);
    json_count("differing_bytes", board->counts.differing_bytes);
    if (board->first_difference.kind)
        print_difference_json(&board->first_difference);
    else
        json_text("first_difference", NULL);
    json_begin_array("kernels");
    for (size_t i = 0; i < input->accel.group_count; i++) {
        const struct frame_group *group = input->accel.groups[i];
        json_begin_object(NULL);
        json_text("kernel", group->label);
        json_count("frames", group->frames);
        json_count_if("recorded_mean_ns", group->timed_frames, mean_time(group));
        json_count_if("replayed_mean_ns", board->times[i].frames, replayed_mean(&board->times[i]));
        json_end_object();
    }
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

    if (replay->board->first_difference.kind || replay->end == REPLAY_HUNG)
        return EXIT_ANSWER_IS_NO;
    /* Damage is an answer too, and closing the input gives it. */
    return replay->end == REPLAY_COMPLETE || input->recording.damage.count ? EXIT_FINE
                                                                           : EXIT_NOT_DONE;
}
