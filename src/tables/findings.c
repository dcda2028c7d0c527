/* The tables of what `weft info` ends with: findings, and whatever the input lacks. */
#include "base/app/alloc.h"
#include "tables/dump.h"

static const struct column finding_columns[] = {
    {"id", TEXTS},      {"layer", TEXTS}, {"count", NUMBERS}, {"cost", NUMBERS}, {"share", REALS},
    {"subject", TEXTS}, {"site", TEXTS},  {"text", TEXTS},    {"advice", TEXTS}};

static void list_findings(struct dumping *dumping)
{
    struct findings findings = input_findings(dumping->input);
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *finding = &findings.items[i];
        const struct cell cells[COUNT_OF(finding_columns)] = {
            text_cell(finding->id),
            text_cell(finding->layer),
            count_cell(finding->count),
            count_cell_if(finding->cost, finding->cost),
            finding->cost ? real_cell(finding->share) : text_cell(NULL),
            text_cell(finding->subject),
            text_cell(finding->site),
            text_cell(finding->text),
            text_cell(finding->advice)};
        give_row(&dumping->rows, cells);
    }
    findings_free(&findings);
}

static const struct column gap_columns[] = {{"kind", TEXTS}, {"text", TEXTS}};

static void list_gaps(struct dumping *dumping)
{
    static const char *const kinds[FLAW_KINDS] = {"damage", "gap", "left_out"};
    for (size_t kind = 0; kind < FLAW_KINDS; kind++) {
        const struct messages *flaws = input_flaws(dumping->input, kind);
        for (size_t i = 0; i < messages_shown(flaws); i++)
            give_row(&dumping->rows,
                     (struct cell[]){text_cell(kinds[kind]), text_cell(messages_at(flaws, i))});
    }
}

const struct dump findings_dump = {"findings", COLUMNS(finding_columns), .list_rest = list_findings,
                                   .needs_findings = true};
const struct dump gaps_dump = {"gaps", COLUMNS(gap_columns), .list_rest = list_gaps,
                               .needs_findings = true};
