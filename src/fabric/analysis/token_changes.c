#include "fabric/analysis/token_changes.h"

#include "base/app/alloc.h"
#include "base/text/text.h"
#include "fabric/analysis/compare.h"
#include "fabric/analysis/missing.h"
#include "fabric/read/outcome.h"
#include "fabric/read/tokens.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    MOST_SEARCHED = 32, /* of the channels that differ, since each takes a pass over the tokens */
};

struct side_of_pair {
    struct recording *recording;
    const struct fabric_run *run;
    struct statistics statistics;
};

struct difference {
    uint64_t cycle;
    char *text;
};

static bool next_on(struct token_reader *reader, uint32_t channel, struct token *token)
{
    while (token_reader_next(reader, token))
        if (token->channel == channel)
            return true;
    return false;
}

static struct difference find_difference(const struct side_of_pair sides[2], const uint32_t pair[2],
                                         bool may_search)
{
    const char *name = sides[0].run->mapped->design.channels[pair[0]].name;
    struct token_reader readers[2];
    struct token tokens[2];
    uint64_t number = 0, counts[2];
    bool has_both = may_search;
    for (size_t side = 0; side < 2; side++) {
        token_reader_open(&readers[side], sides[side].recording, sides[side].run);
        counts[side] = sides[side].statistics.channels[pair[side]].of[COUNT_ACTIVE];
    }
    while (has_both &&
           (has_both = next_on(&readers[0], pair[0], &tokens[0]) &&
                       next_on(&readers[1], pair[1], &tokens[1])) &&
           tokens[0].value == tokens[1].value)
        number++;
    token_reader_close(&readers[0]);
    token_reader_close(&readers[1]);
    if (has_both)
        return (struct difference){tokens[0].cycle,
                                   xformat("token %" PRIu64 " of \"%s\" is 0x%" PRIx64
                                           " at cycle %" PRIu64 " in A, and 0x%" PRIx64
                                           " at cycle %" PRIu64 " in B",
                                           number, name, tokens[0].value, tokens[0].cycle,
                                           tokens[1].value, tokens[1].cycle)};
    return (struct difference){UINT64_MAX,
                               counts[0] == counts[1]
                                   ? xformat("\"%s\" carries other values", name)
                                   : xformat("\"%s\" carries %s in A and %" PRIu64 " in B", name,
                                             count_text(counts[0], "token").text, counts[1])};
}

/* Another mapping has other ways through its switches. */
static bool is_compared(const struct mapped *mapped, uint32_t index)
{
    const struct channel *channel = &mapped->design.channels[index];
    return knows_channel(mapped, index, COUNT_ACTIVE) &&
           (!channel->is_name_derived ||
            !((channel->from != NO_INDEX && is_switch(&mapped->design.elements[channel->from])) ||
              (channel->to != NO_INDEX && is_switch(&mapped->design.elements[channel->to]))));
}

static int by_cycle(const void *left, const void *right)
{
    const struct difference *a = left, *b = right;
    return a->cycle != b->cycle ? (a->cycle > b->cycle) - (a->cycle < b->cycle)
                                : strcmp(a->text, b->text);
}

static void compare_runs(struct token_changes *changes, const struct side_of_pair sides[2],
                         bool needs_values)
{
    const struct mapped *mapped[2] = {sides[0].run->mapped, sides[1].run->mapped};
    struct difference *found = NULL;
    size_t count = 0;
    bool are_whole = filter_keeps_all(&sides[0].run->start.filter) &&
                     filter_keeps_all(&sides[1].run->start.filter);
    uint32_t *partners = pair_channels(&mapped[0]->design, &mapped[1]->design);
    for (uint32_t c = 0; c < mapped[0]->design.count.channels; c++) {
        const uint32_t pair[2] = {c, partners[c]};
        if (pair[1] == NO_INDEX || !is_compared(mapped[0], c) || !is_compared(mapped[1], pair[1]))
            continue;
        const uint64_t *a = sides[0].statistics.channels[c].of,
                       *b = sides[1].statistics.channels[pair[1]].of;
        bool has_values = a[COUNT_TOKEN_HASH] && b[COUNT_TOKEN_HASH];
        if (needs_values && !has_values)
            continue;
        changes->compared++;
        changes->with_values += has_values;
        if (a[COUNT_ACTIVE] == b[COUNT_ACTIVE] &&
            (!has_values || a[COUNT_TOKEN_HASH] == b[COUNT_TOKEN_HASH]))
            continue;
        struct difference difference = find_difference(
            sides, pair, changes->different++ < MOST_SEARCHED && has_values && are_whole);
        *APPEND(found, count) = difference;
    }
    if (count)
        qsort(found, count, sizeof *found, by_cycle);
    for (size_t i = 0; i < count; free(found[i++].text))
        if (sides[0].run->number)
            messages_add(&changes->texts, "in invocation %zu, %s", sides[0].run->number,
                         found[i].text);
        else
            messages_add(&changes->texts, "%s", found[i].text);
    free(found);
    free(partners);
}

void token_changes_find(struct token_changes *changes, const struct fabric_survey *const surveys[2],
                        bool needs_values)
{
    for (size_t i = 0; i < min_u64(surveys[0]->run_count, surveys[1]->run_count); i++) {
        struct allocations allocations = {0};
        struct side_of_pair sides[2];
        for (size_t side = 0; side < 2; side++) {
            sides[side] =
                (struct side_of_pair){surveys[side]->recording, .run = surveys[side]->runs[i]};
            fabric_run_statistics(sides[side].recording, sides[side].run, &sides[side].statistics,
                                  &allocations);
        }
        compare_runs(changes, sides, needs_values);
        allocations_free(&allocations);
    }
}
