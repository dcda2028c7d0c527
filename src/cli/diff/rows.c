/* What the layers of `weft diff` print alike. */
#include "base/app/alloc.h"
#include "cli/diff/diff.h"
#include "formats/json.h"

static const struct column change_columns[] = {
    {"A", NUMBERS}, {"B", NUMBERS}, {"change", NUMBERS}, {"verdict", TEXTS}, {"of", TEXTS}};

void change_table_begin(struct table *table)
{
    *table = (struct table){FORMAT_TEXT, change_columns, COUNT_OF(change_columns),
                            .indent = SUMMARY_INDENT};
    table_begin(table);
}

void change_table_print_row(struct table *table, const struct change_row *row)
{
    const uint64_t *values = row->values;
    struct short_text texts[] = {row->show(values[0]), row->show(values[1]), {"new"}};
    if (values[0])
        snprintf(texts[2].text, sizeof texts[2].text, "%+.1f%%",
                 100 * ((double)values[1] / (double)values[0] - 1));
    table_print_row(table, (struct cell[]){text_cell(texts[0].text), text_cell(texts[1].text),
                                           text_cell(texts[2].text),
                                           text_cell(row->is_tolerated ? "passes" : "fails"),
                                           text_cell(row->name)});
}

void change_begin_json(const struct change_row *row)
{
    json_begin_object(NULL);
    json_text("name", row->name);
    json_text("unit", row->unit);
    json_counts("values", row->values, 2);
    json_flag("tolerated", row->is_tolerated);
}

void print_verdict(const struct comparison *comparison, const char *subject, bool is_same,
                   bool are_counts_tolerated, bool are_times_tolerated)
{
    print_line("Verdict", "%s %s%s", subject,
               is_same                          ? "are the same"
               : are_counts_tolerated           ? "differ, within the tolerance"
               : comparison->tolerance.is_given ? "differ, beyond the tolerance"
                                                : "differ",
               !comparison->time_tolerance.is_given
                   ? "; times are judged only with --time-tolerance"
               : are_times_tolerated ? "; the times are within their tolerance"
                                     : "; B is slower, beyond the tolerance");
}
