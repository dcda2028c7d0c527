#include "fabric/analysis/compare.h"

#include "base/app/alloc.h"
#include "fabric/analysis/baseline.h"
#include "fabric/read/reader.h"

#include <stdlib.h>

struct named {
    const char *name;
    uint32_t index;
};

static int by_name(const void *left, const void *right)
{
    const struct named *a = left, *b = right;
    return strcmp(a->name, b->name) ?: (a->index > b->index) - (a->index < b->index);
}

static uint32_t count_of(const struct design *design, bool of_channels)
{
    return of_channels ? design->count.channels : design->count.elements;
}

static struct named *sorted_names(const struct design *design, bool of_channels)
{
    struct named *names = xcalloc(count_of(design, of_channels), sizeof *names);
    for (uint32_t i = 0; i < count_of(design, of_channels); i++)
        names[i] =
            (struct named){of_channels ? design->channels[i].name : design->elements[i].name, i};
    qsort(names, count_of(design, of_channels), sizeof *names, by_name);
    return names;
}

/* Where a name comes several times, its bearers pair off in order. */
static uint32_t *pair_parts(const struct design *a, const struct design *b, bool of_channels)
{
    uint32_t count = count_of(a, of_channels), *partners = xcalloc(count, sizeof *partners);
    struct named *own = sorted_names(a, of_channels), *others = sorted_names(b, of_channels);
    memset(partners, 0xff, count * sizeof *partners);
    for (uint32_t i = 0, k = 0; i < count && k < count_of(b, of_channels);) {
        int order = strcmp(own[i].name, others[k].name);
        if (order == 0)
            partners[own[i].index] = others[k].index;
        i += order <= 0;
        k += order >= 0;
    }
    free(own);
    free(others);
    return partners;
}

uint32_t *pair_channels(const struct design *a, const struct design *b)
{
    return pair_parts(a, b, true);
}

void pairing_make(struct pairing *pairing, const struct mapped *a, const struct mapped *b)
{
    *pairing = (struct pairing){
        {a, b},
        {pair_parts(&a->design, &b->design, false), pair_parts(&b->design, &a->design, false)}};
}

void pairing_free(struct pairing *pairing)
{
    free(pairing->partners[0]);
    free(pairing->partners[1]);
}

struct comparing {
    struct pairing pairing;
    struct cycle_reader readers[2];
    bool *is_kept_by_other[2]; /* for a side's elements, by the filter of the other's trace */
    uint64_t kinds;
};

/* An event, with what it is compared by. */
struct keyed {
    uint64_t key[2];
    const struct cycle_event *event;
};

static int by_key(const void *left, const void *right)
{
    const uint64_t *a = ((const struct keyed *)left)->key, *b = ((const struct keyed *)right)->key;
    size_t i = a[0] == b[0];
    return (a[i] > b[i]) - (a[i] < b[i]);
}

static uint64_t working_cycle(const struct cycle_reader *reader)
{
    return range_size(
        (struct range){reader->run->start.first_working_cycle, reader->events->cycle});
}

/* Events of the whole fabric sort last, so that a node is named where one differs. */
static size_t key_events(const struct comparing *work, size_t side, struct keyed keyed[])
{
    const struct cycle_reader *reader = &work->readers[side];
    const struct run_start *other = &work->readers[!side].run->start;
    uint64_t lacks = work->pairing.mapped[0]->lacks | work->pairing.mapped[1]->lacks;
    size_t count = 0;
    for (size_t i = 0; i < reader->count; i++) {
        struct cycle_event there = reader->events[i];
        there.cycle = working_cycle(reader) + other->first_working_cycle;
        if (!(work->kinds >> there.kind & 1) ||
            (!is_closing(there.kind) &&
             !event_passes(&other->filter, work->is_kept_by_other[side], &there)))
            continue;
        uint64_t node = there.element == NO_INDEX ? UINT32_MAX
                        : side == 0               ? there.element
                                                  : work->pairing.partners[1][there.element];
        if (side == 1 && there.element != NO_INDEX && node == NO_INDEX)
            node = work->pairing.mapped[0]->design.count.elements + there.element;
        bool has_payload = there.kind == NODE_FIRE && !(lacks & LACKS_TOKENS);
        keyed[count++] = (struct keyed){{node << 16 | (uint64_t)there.kind << 8 | there.lane,
                                         has_payload ? (uint64_t)there.arg0 << 32 | there.arg1
                                         : there.kind == ROUTE_USE ? there.arg0
                                                                   : 0},
                                        &reader->events[i]};
    }
    for (size_t i = 1; i < count; i++) {
        if (by_key(&keyed[i - 1], &keyed[i]) > 0) {
            qsort(keyed, count, sizeof *keyed, by_key);
            break;
        }
    }
    return count;
}

/* `has_events` says which sides have events in this cycle. */
static void compare_cycle(const struct comparing *work, const bool has_events[2],
                          struct divergence *found)
{
    struct keyed *keyed[2];
    size_t counts[2], at[2] = {0};
    for (size_t side = 0; side < 2; side++) {
        keyed[side] = xrealloc(NULL, work->readers[side].count + 1, sizeof **keyed);
        counts[side] = has_events[side] ? key_events(work, side, keyed[side]) : 0;
    }
    for (uint64_t latest_node = 0; at[0] < counts[0] || at[1] < counts[1];) {
        int order = at[0] == counts[0]   ? 1
                    : at[1] == counts[1] ? -1
                                         : by_key(&keyed[0][at[0]], &keyed[1][at[1]]);
        size_t side = order > 0;
        const struct keyed *only = &keyed[side][at[side]];
        at[0] += order <= 0;
        at[1] += order >= 0;
        if (order == 0)
            continue;
        if (!found->is_found) {
            *found = (struct divergence){true, side, .event = *only->event};
            for (size_t i = 0; i < 2; i++) {
                found->runs[i] = work->readers[i].run;
                found->cycles[i] =
                    working_cycle(&work->readers[side]) + found->runs[i]->start.first_working_cycle;
            }
        } else if (only->key[0] >> 16 != latest_node && only->event->element != NO_INDEX) {
            found->other_nodes++;
        }
        latest_node = only->key[0] >> 16;
    }
    free(keyed[0]);
    free(keyed[1]);
}

/* Blocks of one design that have the same checksum need not be spelt out. */
static void skip_equal_blocks(struct cycle_reader readers[2])
{
    const struct fabric_run *a = readers[0].run, *b = readers[1].run;
    size_t count = 0;
    while (a->start.design == b->start.design && count < min_u64(a->block_count, b->block_count) &&
           a->blocks[count].chunk->header.payload_checksum ==
               b->blocks[count].chunk->header.payload_checksum)
        count++;
    readers[0].next_block = readers[1].next_block = count;
}

/* Passes over configuration, which is compared by its counts. */
static bool next_working_cycle(struct cycle_reader *reader)
{
    while (cycle_reader_next(reader))
        if (reader->events->cycle >= reader->run->start.first_working_cycle)
            return true;
    return false;
}

static void compare_runs(struct comparing *work, struct divergence *found)
{
    skip_equal_blocks(work->readers);
    bool is_open[2] = {next_working_cycle(&work->readers[0]),
                       next_working_cycle(&work->readers[1])};
    while (!found->is_found && (is_open[0] || is_open[1])) {
        uint64_t cycles[2];
        for (size_t side = 0; side < 2; side++)
            cycles[side] = is_open[side] ? working_cycle(&work->readers[side]) : UINT64_MAX;
        bool has_events[2] = {is_open[0] && cycles[0] <= cycles[1],
                              is_open[1] && cycles[1] <= cycles[0]};
        compare_cycle(work, has_events, found);
        for (size_t side = 0; side < 2; side++)
            is_open[side] =
                has_events[side] ? next_working_cycle(&work->readers[side]) : is_open[side];
    }
}

struct divergence first_divergence(const struct fabric_survey *const surveys[2],
                                   const struct filter *filter)
{
    struct divergence found = {0};
    for (size_t i = 0; !found.is_found && i < min_u64(surveys[0]->run_count, surveys[1]->run_count);
         i++) {
        const struct fabric_run *runs[2] = {surveys[0]->runs[i], surveys[1]->runs[i]};
        if (is_baseline(runs[0]) || is_baseline(runs[1]))
            continue;
        struct comparing work = {.kinds = ~(1U << CONFIG_WRITE | 1U << INVOCATION_START)};
        if ((runs[0]->outcome.lacks | runs[1]->outcome.lacks) & LACKS_STALLS)
            work.kinds &= ~(1U << NODE_STALL_IN | 1U << NODE_STALL_OUT);
        pairing_make(&work.pairing, runs[0]->mapped, runs[1]->mapped);
        for (size_t side = 0; side < 2; side++) {
            const struct design *design = &runs[side]->mapped->design;
            struct filter own = *filter; /* whose window is in the first side's cycles */
            uint64_t from = runs[0]->start.first_working_cycle,
                     to = runs[side]->start.first_working_cycle;
            own.first = range_size((struct range){from, own.first}) + to;
            own.last = own.last > UINT64_MAX - to ? own.last
                                                  : range_size((struct range){from, own.last + to});
            cycle_reader_open(&work.readers[side], surveys[side]->recording, runs[side], &own);
            work.is_kept_by_other[side] = xcalloc(design->count.elements, sizeof(bool));
            filter_choose_elements(&runs[!side]->start.filter, design, work.is_kept_by_other[side],
                                   &(struct error){0});
        }
        compare_runs(&work, &found);
        for (size_t side = 0; side < 2; side++) {
            cycle_reader_close(&work.readers[side]);
            free(work.is_kept_by_other[side]);
        }
        pairing_free(&work.pairing);
    }
    return found;
}
