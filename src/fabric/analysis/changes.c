#include "fabric/analysis/changes.h"

#include "base/app/alloc.h"
#include "base/containers/idmap.h"
#include "base/text/text.h"
#include "fabric/analysis/missing.h"

#include <inttypes.h>
#include <stdlib.h>

const struct compared_field compared_fields[COMPARED_FIELDS] = {
    {"active", COUNT_ACTIVE, true},          {"stall_in", COUNT_STALL_IN, true},
    {"stall_out", COUNT_STALL_OUT, true},    {"tokens_in", COUNT_TOKENS_IN, false},
    {"tokens_out", COUNT_TOKENS_OUT, false}, {"config_writes", COUNT_CONFIG_WRITES, false}};

struct finding_changes {
    struct fabric_changes *changes;
    const struct filter *filter;
    const struct tolerance *tolerance;
};

static void compare_parameter(struct messages *settings, const char *node, const char *what,
                              uint32_t a, uint32_t b)
{
    if (a != b && a != NO_INDEX && b != NO_INDEX)
        messages_add(settings, "the %s of \"%s\" goes from %" PRIu32 " to %" PRIu32, what, node, a,
                     b);
}

static void judge_change(const struct finding_changes *work, struct node_change *change,
                         uint64_t cycles)
{
    for (size_t i = 0; i < COMPARED_FIELDS; i++) {
        uint64_t a = change->counts[0][i], b = change->is_known[i] ? change->counts[1][i] : a;
        change->size += distance_between(a, b);
        change->is_tolerated &=
            is_tolerated(work->tolerance, a, b, compared_fields[i].is_in_cycles ? cycles : a);
    }
}

/* Another mapping uses other switches, so those that come or go are tolerated. */
static void compare_node(const struct finding_changes *work, const struct pairing *pairing,
                         const uint32_t pair[2])
{
    size_t side = pair[0] == NO_INDEX;
    const struct mapped *const *mapped = pairing->mapped;
    const struct element *element = &mapped[side]->design.elements[pair[side]];
    struct node_change change = {mapped[side]->design.kernel,
                                 element->name,
                                 {pair[0] != NO_INDEX, pair[1] != NO_INDEX},
                                 .is_tolerated = true};
    bool is_paired = change.is_present[0] && change.is_present[1];
    for (size_t i = 0; i < COMPARED_FIELDS; i++) {
        enum count_field field = compared_fields[i].field;
        change.is_known[i] = true;
        for (size_t s = 0; s < 2; s++) {
            change.is_known[i] &= pair[s] == NO_INDEX || knows_element(mapped[s], pair[s], field);
            change.counts[s][i] =
                pair[s] == NO_INDEX ? 0 : mapped[s]->sum.elements[pair[s]].of[field];
        }
    }
    judge_change(work, &change, mapped[0]->sum.cycles);
    if (is_paired) {
        const struct element *other = &mapped[1]->design.elements[pair[1]];
        compare_parameter(&work->changes->settings, element->name, "latency", element->latency,
                          other->latency);
        compare_parameter(&work->changes->settings, element->name,
                          element->kind == ELEMENT_FIFO ? "depth" : "limit on requests",
                          element->depth, other->depth);
    }
    if (change.size == 0 && is_paired)
        return;
    change.size = is_wiring(element) ? 0 : change.size;
    change.is_tolerated = is_switch(element) || (change.is_tolerated && is_paired);
    *APPEND(work->changes->nodes, work->changes->node_count) = change;
}

/* Only those that their producer named: the others' counts follow from their nodes'. */
static void compare_channels(const struct finding_changes *work, const struct mapped *a,
                             const struct mapped *b)
{
    uint32_t *partners = pair_channels(&a->design, &b->design);
    for (uint32_t c = 0; c < a->design.count.channels; c++) {
        if (a->design.channels[c].is_name_derived || partners[c] == NO_INDEX)
            continue;
        struct node_change change = {a->design.kernel,
                                     a->design.channels[c].name,
                                     {true, true},
                                     .is_tolerated = true,
                                     .is_channel = true};
        for (enum count_field field = COUNT_ACTIVE; field <= COUNT_STALL_OUT; field++) {
            change.is_known[field] =
                knows_channel(a, c, field) && knows_channel(b, partners[c], field);
            change.counts[0][field] = a->sum.channels[c].of[field];
            change.counts[1][field] = b->sum.channels[partners[c]].of[field];
        }
        judge_change(work, &change, a->sum.cycles);
        if (change.size)
            *APPEND(work->changes->nodes, work->changes->node_count) = change;
    }
    free(partners);
}

static void compare_designs(const struct finding_changes *work, const struct mapped *a,
                            const struct mapped *b)
{
    struct pairing pairing;
    pairing_make(&pairing, a, b);
    for (size_t side = 0; side < 2; side++) {
        const struct design *design = &pairing.mapped[side]->design;
        bool *is_kept = xcalloc(design->count.elements + 1, sizeof *is_kept);
        filter_choose_elements(work->filter, design, is_kept, &(struct error){0});
        for (uint32_t e = 0; e < design->count.elements; e++)
            if (is_kept[e] && (side == 0 || pairing.partners[1][e] == NO_INDEX))
                compare_node(work, &pairing,
                             side ? (uint32_t[]){NO_INDEX, e}
                                  : (uint32_t[]){e, pairing.partners[0][e]});
        free(is_kept);
    }
    pairing_free(&pairing);
    if (!*work->filter->nodes)
        compare_channels(work, a, b);
}

static void compare_endings(const struct fabric_run *a, const struct fabric_run *b,
                            struct messages *breaks)
{
    const struct run_outcome *first = &a->outcome, *second = &b->outcome;
    if (first->ending != second->ending)
        messages_add(breaks, "invocation %zu ends as \"%s\" in A and \"%s\" in B", a->number,
                     run_ending_names[first->ending], run_ending_names[second->ending]);
    else if (first->output_checksum && second->output_checksum &&
             first->output_checksum != second->output_checksum)
        messages_add(breaks, "invocation %zu writes other values", a->number);
}

static int by_size(const void *left, const void *right)
{
    const struct node_change *a = left, *b = right;
    return a->size != b->size ? (a->size < b->size) - (a->size > b->size)
                              : strcmp(a->name, b->name);
}

static void compare_outlines(struct fabric_changes *changes,
                             const struct fabric_survey *const surveys[2])
{
    for (size_t side = 0; side < 2; side++) {
        for (size_t i = 0; i < surveys[side]->mapped_count; i++) {
            changes->cycles[side] += surveys[side]->mapped[i]->total_cycles;
            changes->config_cycles[side] += surveys[side]->mapped[i]->config_cycles;
        }
    }
    if (surveys[0]->run_count != surveys[1]->run_count)
        messages_add(&changes->breaks, "A has %s and B has %zu",
                     count_text(surveys[0]->run_count, "invocation").text, surveys[1]->run_count);
    for (size_t i = 0; i < min_u64(surveys[0]->run_count, surveys[1]->run_count); i++)
        compare_endings(surveys[0]->runs[i], surveys[1]->runs[i], &changes->breaks);
}

static bool has_values(const struct fabric_survey *survey)
{
    for (size_t i = 0; i < survey->mapped_count; i++)
        for (uint32_t c = 0; c < survey->mapped[i]->design.count.channels; c++)
            if (survey->mapped[i]->sum.channels[c].of[COUNT_TOKEN_HASH])
                return true;
    return false;
}

void fabric_changes_find_tokens(struct fabric_changes *changes,
                                const struct fabric_survey *const surveys[2])
{
    *changes = (struct fabric_changes){.tokens.texts.keeps_all = true};
    compare_outlines(changes, surveys);
    token_changes_find(&changes->tokens, surveys, false);
    if (changes->tokens.compared == 0)
        messages_add(&changes->breaks, "no channel has the same name in both");
    changes->is_same = changes->breaks.count == 0 && changes->tokens.different == 0;
}

/* Each of A's designs is compared with the one that B has in the same invocation, the first time.
 */
void fabric_changes_find(struct fabric_changes *changes,
                         const struct fabric_survey *const surveys[2], const struct filter *filter,
                         const struct tolerance *tolerance)
{
    *changes = (struct fabric_changes){.divergence = first_divergence(surveys, filter),
                                       .settings.keeps_all = true,
                                       .tokens.texts.keeps_all = true};
    const struct finding_changes work = {changes, filter, tolerance};
    compare_outlines(changes, surveys);
    if (has_values(surveys[0]) && has_values(surveys[1]) && filter_keeps_all(filter))
        token_changes_find(&changes->tokens, surveys, true);
    struct idmap compared = {0};
    for (size_t i = 0; i < min_u64(surveys[0]->run_count, surveys[1]->run_count); i++) {
        const struct fabric_run *a = surveys[0]->runs[i], *b = surveys[1]->runs[i];
        if (!idmap_get(&compared, a->mapped->checksum))
            compare_designs(&work, a->mapped, b->mapped);
        require_memory(idmap_put(&compared, a->mapped->checksum, a->mapped));
    }
    idmap_free(&compared);
    if (changes->node_count)
        qsort(changes->nodes, changes->node_count, sizeof *changes->nodes, by_size);

    /* A user who asks for a part of the events is not asking about the totals. */
    bool are_totals_equal = changes->node_count == 0 && changes->cycles[0] == changes->cycles[1];
    bool is_unbroken = changes->breaks.count == 0 && changes->tokens.different == 0;
    changes->is_same = !changes->divergence.is_found && is_unbroken &&
                       (are_totals_equal || !filter_keeps_all(filter));
    changes->are_counts_judged =
        filter_keeps_all(filter) || (tolerance->is_given && !changes->is_same);
    changes->are_cycles_tolerated =
        is_tolerated(tolerance, changes->cycles[0], changes->cycles[1], changes->cycles[0]);
    changes->is_tolerated = tolerance->is_given && is_unbroken && changes->are_cycles_tolerated;
    for (size_t i = 0; i < changes->node_count; i++)
        changes->is_tolerated &= changes->nodes[i].is_tolerated;
}

void fabric_changes_free(struct fabric_changes *changes)
{
    messages_free(&changes->breaks);
    messages_free(&changes->settings);
    messages_free(&changes->tokens.texts);
    free(changes->nodes);
}

char *divergence_text(const struct divergence *divergence)
{
    const struct fabric_run *run = divergence->runs[divergence->side];
    const struct design *design = &run->mapped->design;
    const struct cycle_event *event = &divergence->event;
    struct bytes text = {0};
    bytes_format(&text, "at cycle %" PRIu64, divergence->cycles[0]);
    if (divergence->cycles[0] != divergence->cycles[1])
        bytes_format(&text, " (%" PRIu64 " in B)", divergence->cycles[1]);
    if (run->has_frame)
        bytes_format(&text, " of frame %" PRIu64 ", run %" PRIu64, run->frame, run->start.run);
    else if (run->number > 0)
        bytes_format(&text, " of invocation %zu", run->number);
    bytes_format(&text, ", only %c has %s", "AB"[divergence->side], cycle_kind_names[event->kind]);
    if (event->element != NO_INDEX) {
        const struct element *element = &design->elements[event->element];
        const struct channel *channel =
            event->kind == ROUTE_USE ? design_channel_at(design, element, OUTPUTS, event->lane)
                                     : NULL;
        bytes_format(&text, " at node %" PRIu32 " (%s)", element->id, element->name);
        if (channel && *channel->edges)
            bytes_format(&text, ", for the edge %s", channel->edges);
    }
    if (divergence->other_nodes)
        bytes_format(&text, "; %s %s in that cycle",
                     count_text(divergence->other_nodes, "other node").text,
                     divergence->other_nodes > 1 ? "differ" : "differs");
    require_memory(!text.failed);
    return (char *)text.data;
}
