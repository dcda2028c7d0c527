#include "cli/replay/results.h"

#include "base/app/alloc.h"
#include "cli/info/info.h"
#include "cli/info/json.h"
#include "formats/json.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static const char *ending_name(uint64_t state)
{
    return state == STATE_REFUSED ? "refused" : state_name(state);
}

/* With a tolerance, only the comparison with the recording can tell how far results varied. */
static bool is_varying(const struct shared_state *shared)
{
    return shared->first_variation.kind &&
           !(shared->directions.tolerance.is_given && shared->counts.compared_frames);
}

/* "match" is never said of a replay that compared nothing, that stopped short, or that met bytes
 * which it could not judge. */
static const char *verdict_of(const struct replay *replay)
{
    const struct replay_counts *counts = &replay->shared->counts;
    return replay->shared->first_difference.kind                       ? "differ"
           : replay->end == REPLAY_HUNG                                ? "hang"
           : replay->end != REPLAY_COMPLETE                            ? "failed"
           : is_varying(replay->shared)                                ? "vary"
           : counts->compared_frames == 0 && counts->unmeasured_frames ? "inconclusive"
           : counts->compared_frames == 0                              ? "unverified"
           : counts->doubtful_frames                                   ? "inconclusive"
           : counts->unmeasured_frames                                 ? "partial"
                                                                       : "match";
}

static bool has_verdict(const struct replay *replay, const char *verdict)
{
    return strcmp(verdict_of(replay), verdict) == 0;
}

static struct short_text time_text(const struct frame_group *group, uint64_t time)
{
    return group->timed_frames ? duration_text(time) : (struct short_text){""};
}

static void print_times(const struct accel_survey *survey, const struct replay *replay)
{
    static const struct column columns[] = {
        {"frames", NUMBERS}, {"recorded", NUMBERS}, {"replayed", NUMBERS},
        {"ratio", NUMBERS},  {"median", NUMBERS},   {"90%", NUMBERS},
        {"99%", NUMBERS},    {"max", NUMBERS},      {"kernel", TEXTS}};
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
            count_cell(recorded->frames), [COUNT_OF(columns) - 1] = text_cell(recorded->title)};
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

static void print_difference(const struct shared_state *shared)
{
    const struct difference *first = &shared->first_difference;
    const struct replay_counts *counts = &shared->counts;
    if (first->kind == DIFFERENCE_OF_STATE)
        print_line("Differs", "first at %s: recorded as %s, replayed as %s",
                   run_text(&first->place).text, ending_name(first->recorded),
                   ending_name(first->replayed));
    else if (first->kind == DIFFERENCE_OF_DIGEST)
        print_line("Differs", "first at %s, within bytes %" PRIu64 " to %" PRIu64 ", by their hash",
                   place_text(&first->place).text, first->place.byte,
                   first->place.byte + first->size - 1);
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
    else if (first->kind != DIFFERENCE_OF_STATE && shared->directions.tolerance.is_given)
        print_line("", "the tolerance is only for whole elements of a known type; see --type");
    if (shared->directions.iterations > 1)
        print_line("", "first in iteration %" PRIu64, first->iteration);
    if (first->error[0])
        print_line("", "%s", first->error);
    if (first->has_rival)
        print_line("", "or in %s, which had the same bytes", place_text(&first->rival).text);
    if (first->unverified_before)
        print_line("", "or in %s that could not be verified, of which the last is frame %" PRIu64,
                   count_text(first->unverified_before, "earlier frame").text,
                   first->nearest_unverified);
    if (first->has_unchecked_inputs)
        print_line("", "or in no kernel: not all inputs up to there were checked, and one may have "
                       "changed unseen");
    if (shared->has_untouched && first->kind != DIFFERENCE_OF_STATE)
        print_line("",
                   "or in no kernel: the replay left %s untouched; if the kernel only reads that, "
                   "the program wrote there with no sync while a run had it",
                   place_text(&shared->untouched).text);
    if (first->came_late)
        print_line("", "or in no kernel: when recorded, some of these bytes became the same as the "
                       "replay's only after the frame had been seen to finish");
    if (counts->differing_bytes)
        print_line("", "%s in all, and %" PRIu64 " of the %s compared",
                   count_text(counts->differing_frames, "frame").text, counts->differing_bytes,
                   count_text(counts->compared_bytes, "byte").text);
    else
        print_line("", "%s in all", count_text(counts->differing_frames, "frame").text);
}

static void print_coverage(const struct input *input, const struct replay *replay)
{
    const struct replay_counts *counts = &replay->shared->counts;
    uint64_t frames = input->accel.frames;
    if (counts->compared_frames == 0)
        print_line("Verified", "nothing could be verified: %s",
                   replay->end != REPLAY_COMPLETE ? "the replay stopped before any results"
                   : counts->unmeasured_frames    ? "a tolerance needs results that were read back"
                                                  : "the recording holds no results");
    else
        print_line("Verified", "%" PRIu64 " of %s could be verified%s", counts->compared_frames,
                   count_text(frames, "frame").text,
                   replay->end == REPLAY_COMPLETE &&
                           counts->compared_frames + counts->unmeasured_frames < frames
                       ? "; the others have results that were neither read back nor hashed"
                       : "");
    if (counts->doubtful_frames)
        print_line("",
                   "%s cannot be judged: bytes differ that the host may have written, first at %s",
                   count_text(counts->doubtful_frames, "frame").text,
                   place_text(&replay->shared->first_doubt).text);
    if (counts->unmeasured_frames)
        print_line(
            "",
            "%s cannot be judged by the tolerance: results differ of which there is only a hash",
            count_text(counts->unmeasured_frames, "frame").text);
    if (counts->failed_again)
        print_line("", "%s failed again, as recorded",
                   count_text(counts->failed_again, "frame").text);
    if (counts->finished_now)
        print_line("", "%s that had not been seen to finish completed",
                   count_text(counts->finished_now, "frame").text);
}

static void print_variation(const struct shared_state *shared)
{
    const struct difference *first = &shared->first_variation;
    if (first->kind)
        print_line("Varies", "first at %s, between iterations 0 and %" PRIu64 "; %s in all",
                   place_text(&first->place).text, first->iteration,
                   count_text(shared->counts.varying_frames, "frame").text);
    else
        print_line("Steady", "%s gave the same results each time",
                   count_text(shared->counts.watched_frames, "frame").text);
}

static void print_settings(const struct shared_state *shared)
{
    for (size_t i = 0; i < shared->setting_count; i++) {
        const struct setting_note *setting = &shared->settings[i];
        const char *heading = i ? "" : "Settings";
        if (strcmp(setting->recorded, setting->replayed) == 0)
            print_line(heading, "%s is %s, as recorded", setting->key, setting->recorded);
        else
            print_line(heading, "%s is %s, but was %s when recorded", setting->key,
                       *setting->replayed ? setting->replayed : "not set",
                       *setting->recorded ? setting->recorded : "not set");
    }
}

static void print_verdict(const struct replay *replay)
{
    const struct replay_counts *counts = &replay->shared->counts;
    const char *relation = counts->tolerated_elements ? "within the tolerance of" : "equal to";
    if (has_verdict(replay, "inconclusive") && !counts->compared_frames)
        print_line("Unsure", "results differ, and none was read back to tell by how much");
    else if (has_verdict(replay, "inconclusive"))
        print_line("Unsure", "the rest is %s the recording, but that verifies too little",
                   relation);
    else if (has_verdict(replay, "partial"))
        print_line("Partial", "%s of results that were read back, %s the recorded ones",
                   size_text(counts->compared_bytes).text, relation);
    if (!has_verdict(replay, "match"))
        return;
    if (counts->compared_bytes)
        print_line("Match", "%s of results, %s the recorded ones",
                   size_text(counts->compared_bytes).text, relation);
    if (counts->digested_bytes)
        print_line(counts->compared_bytes ? "" : "Match",
                   "%s as the frames left them, by their hashes",
                   size_text(counts->digested_bytes).text);
}

static void print_text(const struct input *input, const struct replay *replay)
{
    const struct shared_state *shared = replay->shared;
    uint64_t iterations = shared->directions.iterations;
    print_line("Replayed", "%" PRIu64 " of %s%s%s, through XRT %s", shared->counts.frames,
               count_text(input->accel.frames * iterations, "frame").text,
               iterations > 1 ? " in " : "",
               iterations > 1 ? count_text(iterations, "iteration").text : "", shared->xrt_version);
    print_times(&input->accel, replay);
    print_settings(shared);
    if (shared->counts.relocated_addresses)
        print_line("Relocated", "%s inside buffers",
                   count_text(shared->counts.relocated_addresses, "device address").text);
    input_print_flaws(input, FORMAT_TEXT);
    print_coverage(input, replay);
    if (shared->first_difference.kind)
        print_difference(shared);
    if (shared->first_variation.kind || (iterations > 1 && replay->end == REPLAY_COMPLETE))
        print_variation(shared);
    if (shared->counts.tolerated_elements)
        print_line("Tolerated", "%s, off by at most %.9g",
                   count_text(shared->counts.tolerated_elements, "element").text,
                   shared->counts.largest_tolerated);
    if (replay->end == REPLAY_HUNG)
        print_line("Hang", "%s", replay->cause.text);
    print_verdict(replay);
}

static void print_place(const struct inventory *inventory, const struct place *place,
                        bool has_argument, bool has_byte)
{
    json_count("frame", place->frame);
    json_count("run", place->run);
    json_text("kernel", place->kernel);
    info_print_design_json(inventory, &place->design);
    json_count_if("argument", has_argument && place->argument < MAX_ARGUMENTS, place->argument);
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

static void print_variation_json(const struct inventory *inventory,
                                 const struct shared_state *shared)
{
    json_count("watched_frames", shared->counts.watched_frames);
    json_count("varying_frames", shared->counts.varying_frames);
    if (!shared->first_variation.kind) {
        json_text("first_variation", NULL);
        return;
    }
    json_begin_object("first_variation");
    print_place(inventory, &shared->first_variation.place, true, false);
    json_count("iteration", shared->first_variation.iteration);
    json_end_object();
}

static void print_times_json(const struct inventory *inventory, const struct frame_group *recorded,
                             const struct frame_group *replayed)
{
    json_begin_object(NULL);
    info_print_kernel_json(inventory, recorded);
    json_count("frames", recorded->frames);
    json_count_if("recorded_mean_ns", recorded->timed_frames, mean_time(recorded));
    json_count_if("replayed_mean_ns", replayed->timed_frames, mean_time(replayed));
    info_print_spread_json(replayed);
    json_end_object();
}

static void print_place_if(const struct inventory *inventory, const char *key, bool is_known,
                           const struct place *place)
{
    if (!is_known) {
        json_text(key, NULL);
        return;
    }
    json_begin_object(key);
    print_place(inventory, place, true, true);
    json_end_object();
}

static void print_difference_json(const struct inventory *inventory,
                                  const struct shared_state *shared)
{
    const struct difference *difference = &shared->first_difference;
    bool is_of_bytes = difference->kind == DIFFERENCE_OF_BYTES;
    bool is_of_state = difference->kind == DIFFERENCE_OF_STATE;
    json_begin_object("first_difference");
    print_place(inventory, &difference->place, !is_of_state, !is_of_state);
    json_count_if("hashed_bytes", difference->kind == DIFFERENCE_OF_DIGEST, difference->size);
    json_flag("unchecked_inputs", difference->has_unchecked_inputs);
    json_flag("came_late", difference->came_late);
    json_count("unverified_earlier_frames", difference->unverified_before);
    json_count("iteration", difference->iteration);
    json_text("type", difference->type[0] ? difference->type : NULL);
    json_count_if("element", difference->type[0], difference->element);
    print_element("recorded_value", difference->type, difference->recorded_value);
    print_element("replayed_value", difference->type, difference->replayed_value);
    json_count_if("recorded_byte", is_of_bytes, difference->recorded);
    json_count_if("replayed_byte", is_of_bytes, difference->replayed);
    json_text("recorded_state", is_of_state ? ending_name(difference->recorded) : NULL);
    json_text("replayed_state", is_of_state ? ending_name(difference->replayed) : NULL);
    json_text("error", difference->error[0] ? difference->error : NULL);
    print_place_if(inventory, "alternative", difference->has_rival, &difference->rival);
    print_place_if(inventory, "untouched", shared->has_untouched && !is_of_state,
                   &shared->untouched);
    json_end_object();
}

static void print_settings_json(const struct shared_state *shared)
{
    json_begin_array("settings");
    for (const struct setting_note *setting = shared->settings;
         setting < shared->settings + shared->setting_count; setting++) {
        json_begin_object(NULL);
        json_text("key", setting->key);
        json_text("recorded", *setting->recorded ? setting->recorded : NULL);
        json_text("replayed", *setting->replayed ? setting->replayed : NULL);
        json_end_object();
    }
    json_end_array();
}

static void print_json(const struct input *input, const struct replay *replay)
{
    const struct inventory *inventory = &input->accel.inventory;
    const struct shared_state *shared = replay->shared;
    json_begin_object(NULL);
    json_text("result", verdict_of(replay));
    json_text("stopped", replay->end == REPLAY_COMPLETE ? NULL : replay->cause.text);
    json_text("xrt", shared->xrt_version[0] ? shared->xrt_version : NULL);
    json_count_if("device", shared->directions.has_device, shared->directions.device);
    json_count("iterations", shared->directions.iterations);
    json_count("frames", input->accel.frames);
    json_count("replayed_frames", shared->counts.frames);
    json_count("verified_frames", shared->counts.compared_frames);
    json_count("differing_frames", shared->counts.differing_frames);
    json_count("doubtful_frames", shared->counts.doubtful_frames);
    json_count("unmeasured_frames", shared->counts.unmeasured_frames);
    json_count("frames_failed_again", shared->counts.failed_again);
    json_count("frames_finished_now", shared->counts.finished_now);
    json_count("compared_bytes", shared->counts.compared_bytes);
    json_count("differing_bytes", shared->counts.differing_bytes);
    json_count("hashed_bytes", shared->counts.digested_bytes);
    json_count("relocated_addresses", shared->counts.relocated_addresses);
    json_count("tolerated_elements", shared->counts.tolerated_elements);
    print_element("largest_tolerated", "float64", shared->counts.largest_tolerated);
    print_settings_json(shared);
    print_variation_json(inventory, shared);
    if (shared->first_difference.kind)
        print_difference_json(inventory, shared);
    else
        json_text("first_difference", NULL);
    json_begin_array("kernels");
    for (size_t i = 0; i < input->accel.group_count; i++)
        print_times_json(inventory, input->accel.groups[i], &replay->groups[i]);
    json_end_array();
    input_print_flaws(input, FORMAT_JSON);
    json_end_object();
}

int print_replay_results(const struct input *input, const struct replay *replay, enum format format)
{
    bool has_results = replay->shared->counts.frames > 0 || replay->end == REPLAY_HUNG;
    if (format == FORMAT_JSON)
        print_json(input, replay);
    else if (has_results)
        print_text(input, replay);
    else
        input_warn_of_flaws(input);
    if (replay->end == REPLAY_FAILED)
        complain("%s: the replay stopped: %s", input->paths[0], replay->cause.text);

    if (replay->shared->first_difference.kind || replay->end == REPLAY_HUNG ||
        is_varying(replay->shared))
        return EXIT_ANSWER_IS_NO;
    if (has_verdict(replay, "inconclusive"))
        return EXIT_NOT_DONE;
    /* Damage is an answer too, and closing the input gives it. */
    return replay->end == REPLAY_COMPLETE || input->recording.damage.count ? EXIT_FINE
                                                                           : EXIT_NOT_DONE;
}
