/* Which events to keep. */
#pragma once

#include "fabric/trace/event.h"

struct filter {
    uint64_t first, last;    /* cycles */
    uint64_t sample, period; /* the first `sample` of every `period` cycles */
    uint64_t kinds;          /* a bit for each */
    const char *nodes;       /* names, patterns or ids, between commas; "" for all */
};

#define ALL_CYCLES ((struct range){0, UINT64_MAX})
#define NO_FILTER ((struct filter){0, UINT64_MAX, 1, 1, (1 << CYCLE_KINDS) - 1, ""})

/* Each reads one of the user's texts: "A-B", "A-", "-B" or "A"; "N" or "K/N"; a list of kinds. */
bool filter_read_window(struct filter *filter, const char *text, struct error *error);
bool filter_read_sample(struct filter *filter, const char *text, struct error *error);
bool filter_read_kinds(struct filter *filter, const char *text, struct error *error);

/* Sets `is_kept` for each element. False if one of the filter's names fits none
 * of them, which `error` then says. */
bool filter_choose_elements(const struct filter *filter, const struct design *design,
                            bool is_kept[], struct error *error);

static inline bool filter_keeps_cycle(const struct filter *filter, uint64_t cycle)
{
    return cycle >= filter->first && cycle <= filter->last &&
           (filter->period == 1 || cycle % filter->period < filter->sample);
}

static inline bool filter_keeps_kind(const struct filter *filter, enum cycle_kind kind)
{
    return filter->kinds >> kind & 1;
}

static inline bool event_passes(const struct filter *filter, const bool is_kept[],
                                const struct cycle_event *event)
{
    return filter_keeps_kind(filter, event->kind) && filter_keeps_cycle(filter, event->cycle) &&
           (event->element == NO_INDEX ? !*filter->nodes : is_kept[event->element]);
}

/* Whether a kept event follows from the channel's handshakes, so that they are stored. */
bool filter_keeps_channel(const struct filter *filter, const struct design *design,
                          const bool is_kept[], uint32_t channel);
bool filter_keeps_all(const struct filter *filter);
/* "cycles 5 to 9; kinds node_fire" */
void filter_describe(const struct filter *filter, struct bytes *text);
