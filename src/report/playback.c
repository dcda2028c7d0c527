/* Most cycles repeat an earlier one, so each is written as the number of its pattern of events. */
#include "base/app/alloc.h"
#include "base/containers/idmap.h"
#include "base/range.h"
#include "fabric/read/reader.h"
#include "formats/json.h"
#include "report/fabric.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    MOST_CYCLES = 200000,
    MOST_NODE_CYCLES = 20000000, /* which take a quarter of a second to read */
    MOST_EVENTS = 1500000,       /* in the patterns */
    LEAST_CYCLES = 64,
    EVENT_WORDS = 4,
    OFFER = CYCLE_KINDS, /* of a channel that is valid, with its handshake as the lane */
};

struct stretch {
    uint64_t first;
    uint32_t *patterns; /* one for each cycle; 0 has no events */
    size_t count;
};

struct playback {
    struct recording *recording;
    const struct fabric_run *run;
    struct filter filter;
    struct idmap patterns;
    bool shows_offers; /* with no switches, no event tells of a transfer */
    uint64_t event_count;
    uint64_t *words;
    size_t word_room;
};

/* Writes the cycle's pattern if it is new. */
static uint32_t pattern_of(struct playback *work, const struct cycle_reader *reader)
{
    const struct cycle_block *block = &reader->block;
    uint64_t offset = reader->cycle - block->first;
    uint32_t channels =
        work->shows_offers && offset < block->length ? block->design->count.channels : 0;
    size_t count = EVENT_WORDS * reader->count, most = count + (size_t)EVENT_WORDS * channels;
    if (!work->words || most > work->word_room)
        work->words = xrealloc(work->words, work->word_room = 2 * most + 1, sizeof *work->words);
    for (uint32_t c = 0; c < channels; c++) {
        const uint64_t words[EVENT_WORDS] = {c + 1, OFFER, block_handshakes(block, c)[offset]};
        memcpy(work->words + count, words, sizeof words);
        count += words[2] & VALID ? EVENT_WORDS : 0;
    }
    for (size_t i = 0; i < reader->count; i++) {
        const struct cycle_event *event = &reader->events[i];
        uint64_t *words = work->words + EVENT_WORDS * i;
        words[0] = (uint32_t)(event->element + 1);
        words[1] = event->kind;
        words[2] = event->lane;
        words[3] = event->kind == ROUTE_USE ? event->arg0 : 0;
    }
    uint64_t key = checksum_of(work->words, count * sizeof *work->words);
    uintptr_t number = (uintptr_t)idmap_get(&work->patterns, key);
    if (number == 0) {
        number = work->patterns.count + 1;
        require_memory(idmap_put(&work->patterns, key, (void *)number));
        json_counts(NULL, work->words, count);
        work->event_count += count / EVENT_WORDS;
    }
    return (uint32_t)number;
}

/* Stops early once the patterns have `most_events`. */
static struct stretch read_stretch(struct playback *work, struct range cycles, uint64_t most_events)
{
    struct stretch stretch = {cycles.start, xcalloc(range_size(cycles), sizeof(uint32_t)),
                              range_size(cycles)};
    struct cycle_reader reader;
    work->filter.first = cycles.start;
    work->filter.last = cycles.end - 1;
    cycle_reader_open(&reader, work->recording, work->run, &work->filter);
    reader.stops_at_quiet_cycles = work->shows_offers;
    while (stretch.count > 0 && cycle_reader_next(&reader)) {
        uint64_t offset = reader.cycle - cycles.start;
        if (offset >= stretch.count ||
            (reader.count == 0 && !filter_keeps_cycle(&work->filter, reader.cycle)))
            continue;
        stretch.patterns[offset] = pattern_of(work, &reader);
        if (work->event_count > most_events && offset + 1 >= LEAST_CYCLES) {
            stretch.count = offset + 1;
            break;
        }
    }
    cycle_reader_close(&reader);
    return stretch;
}

/* A run's end is where a deadlock shows, so it must not be what a full budget cuts off. */
static struct stretch read_end(struct playback *work, struct range cycles, uint64_t most_events)
{
    struct stretch stretch = read_stretch(work, cycles, most_events);
    if (stretch.count == range_size(cycles))
        return stretch;
    free(stretch.patterns);
    return read_stretch(work, (struct range){cycles.end - LEAST_CYCLES, cycles.end}, UINT64_MAX);
}

static void write_limits(const struct filter *const filters[2])
{
    json_begin_array("limits");
    for (size_t i = 0; i < 2; i++) {
        struct bytes text = {0};
        if (filter_keeps_all(filters[i]))
            continue;
        filter_describe(filters[i], &text);
        require_memory(!text.failed);
        json_begin_object(NULL);
        json_flag("is_stored", i == 0);
        json_text("text", (char *)text.data);
        json_count("sample", filters[i]->sample);
        json_count("period", filters[i]->period);
        json_flag("is_partial", *filters[i]->nodes || filters[i]->kinds != NO_FILTER.kinds);
        json_end_object();
        bytes_free(&text);
    }
    json_end_array();
}

uint64_t playback_budget(const struct fabric_run *run)
{
    return min_u64(MOST_CYCLES, MOST_NODE_CYCLES / max_u64(run->mapped->design.count.elements, 1));
}

void playback_write(const struct fabric_survey *survey, const struct fabric_run *run,
                    const struct filter *filter, size_t share)
{
    const struct filter *stored = &run->start.filter;
    struct range cycles = {max_u64(stored->first, filter->first),
                           min_u64(min_u64(stored->last, filter->last), run->cycles - 1) + 1};
    cycles.end = run->cycles ? max_u64(cycles.start, cycles.end) : cycles.start;
    uint64_t most = max_u64(playback_budget(run) / share, 4 * (uint64_t)LEAST_CYCLES);
    struct playback work = {survey->recording, run, .filter = *filter};
    const struct design *design = &run->mapped->design;
    work.shows_offers = design->count.channels && !design->channels->is_name_derived &&
                        filter_keeps_all(stored) && !*filter->nodes &&
                        filter->kinds == NO_FILTER.kinds;

    json_begin_object("playback");
    write_limits((const struct filter *const[]){stored, filter});
    json_counts("range", (uint64_t[]){cycles.start, cycles.end}, 2);
    json_begin_array("patterns");
    json_counts(NULL, NULL, 0);
    struct stretch stretches[2] = {read_stretch(
        &work,
        range_at(cycles.start, range_size(cycles) <= most ? range_size(cycles) : most * 3 / 4),
        MOST_EVENTS / share * 3 / 4)};
    cycles.start =
        max_u64(cycles.start + stretches[0].count, cycles.end - min_u64(most / 4, cycles.end));
    stretches[1] = read_end(&work, cycles, MOST_EVENTS / share);
    json_end_array();
    json_begin_array("stretches");
    for (const struct stretch *stretch = stretches; stretch < stretches + 2; stretch++) {
        json_begin_object(NULL);
        json_count("first", stretch->first);
        json_begin_array("patterns");
        for (size_t i = 0; i < stretch->count; i++)
            json_count(NULL, stretch->patterns[i]);
        json_end_array();
        json_end_object();
        free(stretch->patterns);
    }
    json_end_array();
    json_end_object();
    idmap_free(&work.patterns);
    free(work.words);
}
