#include "base/app/alloc.h"
#include "cli/diff/diff.h"
#include "formats/json.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    NODES_LISTED = 12,
    SETTINGS_LISTED = 4,
    TOKENS_LISTED = 6,
};

static void print_node(struct table *table, const struct node_change *change)
{
    struct cell cells[COMPARED_FIELDS + 1];
    struct short_text texts[COMPARED_FIELDS];
    for (size_t i = 0; i < COMPARED_FIELDS; i++) {
        snprintf(texts[i].text, sizeof texts[i].text, "%+" PRId64,
                 (int64_t)(change->counts[1][i] - change->counts[0][i]));
        cells[i] = text_cell(!change->is_known[i]                           ? NULL
                             : change->counts[0][i] == change->counts[1][i] ? "0"
                                                                            : texts[i].text);
    }
    char *name = xformat("%s%s", change->name,
                         !change->is_present[0]   ? " (only in B)"
                         : !change->is_present[1] ? " (only in A)"
                         : change->is_channel     ? " (channel)"
                                                  : "");
    cells[COMPARED_FIELDS] = text_cell(name);
    table_print_row(table, cells);
    free(name);
}

static void print_nodes(const struct fabric_changes *changes)
{
    struct column columns[COMPARED_FIELDS + 1] = {[COMPARED_FIELDS] = {"node", TEXTS}};
    for (size_t i = 0; i < COMPARED_FIELDS; i++)
        columns[i] = (struct column){compared_fields[i].name, true};
    print_line("Nodes", "%zu changed, from A to B", changes->node_count);
    struct table table = {FORMAT_TEXT, columns, COUNT_OF(columns), .indent = SUMMARY_INDENT};
    table_begin(&table);
    for (size_t i = 0; i < min_u64(changes->node_count, NODES_LISTED); i++)
        print_node(&table, &changes->nodes[i]);
    table_end(&table);
    if (changes->node_count > NODES_LISTED)
        print_line("", "and %zu more; --format json has them all",
                   changes->node_count - NODES_LISTED);
}

/* NULL if all was. The caller frees it. */
static char *part_compared(const struct comparison *work)
{
    struct bytes text = {0};
    if (work->ignores_timing)
        return xstrdup("the tokens, whatever their timing");
    if (!filter_keeps_all(&work->filter))
        filter_describe(&work->filter, &text);
    require_memory(!text.failed);
    return (char *)text.data;
}

static void print_text(const struct comparison *work)
{
    const struct fabric_changes *changes = &work->cycles;
    const struct tolerance *tolerance = &work->tolerance;
    const uint64_t *cycles = changes->cycles;
    if (cycles[0] == cycles[1])
        print_line("Cycles", "%" PRIu64 " in both", cycles[0]);
    else
        print_line("Cycles", "%" PRIu64 " in A and %" PRIu64 " in B: %+" PRId64 ", or %+.1f%%",
                   cycles[0], cycles[1], (int64_t)(cycles[1] - cycles[0]),
                   100 * ((double)cycles[1] / (double)max_u64(cycles[0], 1) - 1));
    char *part = part_compared(work);
    if (part)
        print_line("Compared", "only %s%s", part,
                   changes->are_counts_judged ? "" : "; the counts are of all, and are not judged");
    free(part);
    if (changes->divergence.is_found) {
        char *text = divergence_text(&changes->divergence);
        print_line("First", "%s", text);
        free(text);
    }
    for (size_t i = 0; i < messages_shown(&changes->breaks); i++)
        print_line("Differs", "%s", messages_at(&changes->breaks, i));
    const struct token_changes *tokens = &changes->tokens;
    if (work->ignores_timing || tokens->different)
        print_line("Tokens", "%" PRIu64 " of %s differ; the values of %" PRIu64 " are known",
                   tokens->different, count_text(tokens->compared, "channel").text,
                   tokens->with_values);
    for (size_t i = 0; i < min_u64(tokens->texts.kept, TOKENS_LISTED); i++)
        print_line("", "%s", tokens->texts.texts[i]);
    if (tokens->texts.count > TOKENS_LISTED)
        print_line("", "and %zu more", tokens->texts.count - TOKENS_LISTED);
    for (size_t i = 0; i < min_u64(changes->settings.kept, SETTINGS_LISTED); i++)
        print_line(i ? "" : "Design", "%s", changes->settings.texts[i]);
    if (changes->settings.count > SETTINGS_LISTED)
        print_line("", "and %zu more", changes->settings.count - SETTINGS_LISTED);
    if (changes->node_count)
        print_nodes(changes);
    print_line("Verdict", "%s",
               work->ignores_timing
                   ? changes->is_same ? "the tokens are the same" : "the tokens differ"
               : changes->is_same      ? "the cycles are the same"
               : changes->is_tolerated ? "the cycles differ, within the tolerance"
               : tolerance->is_given   ? "the cycles differ, beyond the tolerance"
                                       : "the cycles differ");
}

static void print_pair(const char *key, bool is_known, uint64_t a, uint64_t b)
{
    json_begin_array(key);
    json_count_if(NULL, is_known, a);
    json_count_if(NULL, is_known, b);
    json_end_array();
}

static void print_divergence_json(const struct divergence *divergence)
{
    if (!divergence->is_found) {
        json_text("first_divergence", NULL);
        return;
    }
    const struct fabric_run *run = divergence->runs[divergence->side];
    uint32_t index = divergence->event.element;
    const struct element *element = index == NO_INDEX ? NULL : &run->mapped->design.elements[index];
    char *text = divergence_text(divergence);
    json_begin_object("first_divergence");
    json_count("invocation", run->number);
    json_count("cycle", divergence->cycles[0]);
    json_count_if("node", element, element ? element->id : 0);
    json_text("name", element ? element->name : NULL);
    json_text("event", cycle_kind_names[divergence->event.kind]);
    json_text("only_in", divergence->side ? "B" : "A");
    json_text("text", text);
    json_end_object();
    free(text);
}

static void print_json(const struct comparison *work)
{
    const struct fabric_changes *changes = &work->cycles;
    json_begin_object("fabric");
    json_flag("same", changes->is_same);
    print_pair("cycles", true, changes->cycles[0], changes->cycles[1]);
    print_pair("config_cycles", true, changes->config_cycles[0], changes->config_cycles[1]);
    char *part = part_compared(work);
    json_text("compared_only", part);
    free(part);
    json_flag("judges_counts", changes->are_counts_judged);
    json_flag("cycles_tolerated", changes->are_cycles_tolerated);
    print_divergence_json(&changes->divergence);
    json_messages("differences", &changes->breaks);
    json_messages("design", &changes->settings);
    json_begin_object("tokens");
    json_flag("ignores_timing", work->ignores_timing);
    json_count("channels", changes->tokens.compared);
    json_count("with_values", changes->tokens.with_values);
    json_count("different", changes->tokens.different);
    json_messages("differences", &changes->tokens.texts);
    json_end_object();
    json_begin_array("nodes");
    for (const struct node_change *change = changes->nodes;
         change && change < changes->nodes + changes->node_count; change++) {
        json_begin_object(NULL);
        json_text("kernel", change->kernel);
        json_text("name", change->name);
        json_flag("is_channel", change->is_channel);
        json_text("only_in", !change->is_present[0] ? "B" : !change->is_present[1] ? "A" : NULL);
        for (size_t i = 0; i < COMPARED_FIELDS; i++)
            print_pair(compared_fields[i].name, change->is_known[i], change->counts[0][i],
                       change->counts[1][i]);
        json_flag("tolerated", change->is_tolerated);
        json_end_object();
    }
    json_end_array();
    json_end_object();
}

static bool has_cycles(const struct input *input)
{
    return input->fabric.run_count > 0;
}

static bool compare_cycles(struct comparison *work)
{
    const struct fabric_survey *const surveys[] = {&work->inputs[0].fabric,
                                                   &work->inputs[1].fabric};
    if (work->ignores_timing)
        fabric_changes_find_tokens(&work->cycles, surveys);
    else
        fabric_changes_find(&work->cycles, surveys, &work->filter, &work->tolerance);
    return work->cycles.is_same || work->cycles.is_tolerated;
}

const struct diff_layer cycles_layer = {"cycles", has_cycles, compare_cycles, print_text,
                                        print_json};
