#include "cli/diff/diff.h"
#include "formats/json.h"

#include <inttypes.h>

static bool has_frames(const struct input *input)
{
    return input->accel.frames > 0;
}

static bool compare_frames(struct comparison *work)
{
    struct input *inputs = work->inputs;
    frame_changes_find(&work->frames,
                       (struct recording *const[]){&inputs[0].recording, &inputs[1].recording},
                       (const struct accel_survey *const[]){&inputs[0].accel, &inputs[1].accel},
                       &work->tolerance, &work->time_tolerance);
    return work->frames.are_counts_tolerated && work->frames.are_times_tolerated;
}

static struct change_row row_of(const struct measure_change *change)
{
    static const char *const units[] = {
        [IN_CALLS] = "count", [IN_BYTES] = "bytes", [IN_TIME] = "ns"};
    return (struct change_row){change->name, change->values,
                               change->unit == IN_TIME ? duration_text : id_text,
                               units[change->unit], change->is_tolerated};
}

static void print_measures(const struct frame_changes *changes)
{
    struct table table;
    change_table_begin(&table);
    for (size_t i = 0; i < changes->measure_count; i++) {
        struct change_row row = row_of(&changes->measures[i]);
        change_table_print_row(&table, &row);
    }
    table_end(&table);
}

static void print_text(const struct comparison *work)
{
    const struct frame_changes *changes = &work->frames;
    print_line("Frames", "%" PRIu64 " in A and %" PRIu64 " in B, of which %" PRIu64 " differ",
               changes->frames[0], changes->frames[1], changes->different);
    print_line("Outputs", "compared for %s; they differ in %" PRIu64,
               count_text(changes->compared, "frame").text, changes->different_outputs);
    if (changes->first)
        print_line("First", "%s", changes->first);
    if (changes->first && changes->first_output &&
        strcmp(changes->first, changes->first_output) != 0)
        print_line("", "%s", changes->first_output);
    if (changes->measure_count)
        print_measures(changes);
    print_verdict(work, "the frames", changes->is_same, changes->are_counts_tolerated,
                  changes->are_times_tolerated);
}

static void print_json(const struct comparison *work)
{
    const struct frame_changes *changes = &work->frames;
    json_begin_object("accelerator");
    json_flag("same", changes->is_same);
    json_counts("frames", changes->frames, 2);
    json_count("different_frames", changes->different);
    json_count("compared_outputs", changes->compared);
    json_count("different_outputs", changes->different_outputs);
    json_count_if("first_frame", changes->first, changes->first_frame);
    json_text("first", changes->first);
    json_text("first_output", changes->first_output);
    json_begin_array("changes");
    for (size_t i = 0; i < changes->measure_count; i++) {
        struct change_row row = row_of(&changes->measures[i]);
        change_begin_json(&row);
        json_end_object();
    }
    json_end_array();
    json_end_object();
}

const struct diff_layer frames_layer = {"frames", has_frames, compare_frames, print_text,
                                        print_json};
