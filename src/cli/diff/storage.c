#include "base/app/alloc.h"
#include "cli/diff/diff.h"
#include "formats/json.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    COUNTERS_LISTED = 24,
    FILES_LISTED = 8,
};

static bool has_storage(const struct input *input)
{
    return input_job_count(input) > 0;
}

static bool compare_storage(struct comparison *work)
{
    struct storage_changes *changes = &work->storage;
    for (changes->side = 0; changes->side < 2; changes->side++) {
        struct input *input = &work->inputs[changes->side];
        changes->is_recorded[changes->side] = input->log_count == 0;
        input_survey_storage(input, &(struct storage_visitor){storage_changes_add_job,
                                                              storage_changes_add_file,
                                                              .context = changes});
    }
    storage_changes_finish(changes, &work->tolerance, &work->time_tolerance);
    return changes->are_counts_tolerated && changes->are_times_tolerated;
}

static struct change_row row_of(const struct counter_change *change, struct short_text *scratch)
{
    bool has_prefix = strchr(change->name, '_');
    snprintf(scratch->text, sizeof scratch->text, "%s%s%s", has_prefix ? "" : change->module->name,
             has_prefix ? "" : " ", change->name);
    return (struct change_row){scratch->text, change->values,
                               change->is_time ? duration_text : id_text,
                               change->is_time                   ? "ns"
                               : strstr(change->name, "_BYTES_") ? "bytes"
                                                                 : "count",
                               change->is_tolerated};
}

static void print_counters(const struct storage_changes *changes)
{
    struct table table;
    struct short_text scratch;
    size_t listed = 0;
    change_table_begin(&table);
    /* Those that fail come first. */
    for (unsigned round = 0; round < 2; round++) {
        for (size_t i = 0; i < changes->counter_count; i++) {
            struct change_row row = row_of(&changes->counters[i], &scratch);
            if (row.is_tolerated == round && listed++ < COUNTERS_LISTED)
                change_table_print_row(&table, &row);
        }
    }
    table_end(&table);
    if (listed > COUNTERS_LISTED)
        print_line("", "and %zu more; --format json has them all", listed - COUNTERS_LISTED);
}

static void print_files(const struct top_k *files)
{
    static const struct column columns[] = {{"opens", NUMBERS},      {"stats", NUMBERS},
                                            {"reads", NUMBERS},      {"writes", NUMBERS},
                                            {"bytes read", NUMBERS}, {"bytes written", NUMBERS},
                                            {"module", TEXTS},       {"file", TEXTS}};
    struct table table = {FORMAT_TEXT, columns, COUNT_OF(columns), .indent = SUMMARY_INDENT};
    print_line("Files", "%" PRIu64 " changed, from A to B", files->offered);
    table_begin(&table);
    for (size_t i = 0; i < min_u64(files->count, FILES_LISTED); i++) {
        const struct file_change *change = files->items[i].item;
        struct cell cells[COUNT_OF(columns)];
        struct short_text texts[SUM_TRANSFER_TIME];
        for (size_t field = SUM_OPENS; field < SUM_TRANSFER_TIME; field++) {
            int64_t step = (int64_t)(change->sums[1].of[field] - change->sums[0].of[field]);
            snprintf(texts[field].text, sizeof texts[field].text, step ? "%+" PRId64 : "%" PRId64,
                     step);
            cells[field - SUM_OPENS] = text_cell(texts[field].text);
        }
        char *name = xformat("%s%s", change->name,
                             !change->is_present[0]   ? " (only in B)"
                             : !change->is_present[1] ? " (only in A)"
                                                      : "");
        cells[COUNT_OF(columns) - 2] = text_cell(change->module->name);
        cells[COUNT_OF(columns) - 1] = text_cell(name);
        table_print_row(&table, cells);
        free(name);
    }
    table_end(&table);
}

static void print_text(const struct comparison *work)
{
    const struct storage_changes *changes = &work->storage;
    for (size_t side = 0; side < 2; side++) {
        const uint64_t *total = work->inputs[side].storage.total.of;
        print_line(side ? "" : "Storage", "%s: %s read and %s written, in %s taking %s",
                   side ? "B" : "A", size_text(total[SUM_BYTES + OP_READ]).text,
                   size_text(total[SUM_BYTES + OP_WRITE]).text,
                   count_text(total[SUM_CALLS], "call").text, duration_text(total[SUM_TIME]).text);
    }
    if (changes->counter_count)
        print_counters(changes);
    if (changes->files.count)
        print_files(&changes->files);
    print_verdict(work, "the storage counters", changes->is_same, changes->are_counts_tolerated,
                  changes->are_times_tolerated);
}

static void print_json(const struct comparison *work)
{
    const struct storage_changes *changes = &work->storage;
    json_begin_object("storage");
    json_flag("same", changes->is_same);
    json_begin_array("changes");
    for (size_t i = 0; i < changes->counter_count; i++) {
        struct short_text scratch;
        struct change_row row = row_of(&changes->counters[i], &scratch);
        change_begin_json(&row);
        json_text("module", changes->counters[i].module->name);
        json_end_object();
    }
    json_end_array();
    json_count("changed_files", changes->files.offered);
    json_begin_array("files");
    for (size_t i = 0; i < changes->files.count; i++) {
        const struct file_change *change = changes->files.items[i].item;
        json_begin_object(NULL);
        json_text("file", change->name);
        json_text("module", change->module->name);
        json_text("only_in", !change->is_present[0] ? "B" : !change->is_present[1] ? "A" : NULL);
        for (size_t field = 0; field < NAMED_SUMS; field++)
            json_counts(sum_names[field],
                        (uint64_t[]){change->sums[0].of[field], change->sums[1].of[field]}, 2);
        json_end_object();
    }
    json_end_array();
    json_end_object();
}

const struct diff_layer storage_layer = {"storage", has_storage, compare_storage, print_text,
                                         print_json};
