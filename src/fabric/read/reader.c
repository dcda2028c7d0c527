#include "fabric/read/reader.h"

#include "base/app/alloc.h"
#include "base/app/progress.h"

#include <inttypes.h>
#include <stdlib.h>

void cycle_reader_open(struct cycle_reader *reader, struct recording *recording,
                       const struct fabric_run *run, const struct filter *filter)
{
    const struct design *design = &run->mapped->design;
    *reader = (struct cycle_reader){
        .recording = recording, .run = run, .filters = {run->start.filter, *filter}};
    require_memory(block_create(&reader->block, design, &reader->allocations));
    for (size_t i = 0; i < COUNT_OF(reader->filters); i++) {
        require_memory(ALLOCATE(&reader->allocations, reader->is_kept[i], design->count.elements));
        filter_choose_elements(&reader->filters[i], design, reader->is_kept[i], &(struct error){0});
        reader->is_filtered |= !filter_keeps_all(&reader->filters[i]);
    }
}

void cycle_reader_close(struct cycle_reader *reader)
{
    free(reader->events);
    bytes_free(&reader->content);
    allocations_free(&reader->allocations);
    progress_clear();
}

static void note_malformed(const struct cycle_reader *reader)
{
    const struct chunk *chunk = reader->run->blocks[reader->next_block - 1].chunk;
    messages_add(&reader->recording->damage, "%s: the cycles at byte %" PRIu64 " are malformed",
                 reader->recording->paths[chunk->file], chunk->offset);
}

static void take_listed(struct cycle_reader *reader)
{
    reader->is_waiting = event_decode(&reader->listed, reader->block.design,
                                      &reader->previous_cycle, &reader->waiting);
    if (reader->listed.failed)
        note_malformed(reader);
}

bool cycle_reader_next_block(struct cycle_reader *reader)
{
    const struct filter *wanted = &reader->filters[1];
    while (reader->next_block < reader->run->block_count) {
        const struct block_place *place = &reader->run->blocks[reader->next_block++];
        struct error error;
        if (place->highest < wanted->first || place->lowest > wanted->last)
            continue;
        progress_show("reading cycles", reader->next_block, reader->run->block_count);
        if (!recording_load(reader->recording, place->chunk, &reader->content, &error)) {
            messages_add(&reader->recording->damage, "%s", error.text);
            continue;
        }
        reader->listed = cursor_over(reader->content.data, reader->content.size);
        cursor_take(&reader->listed, place->chunk->header.plain_size);
        if (!block_decode(&reader->block, &reader->listed)) {
            note_malformed(reader);
            continue;
        }
        reader->offset = reader->previous_cycle = 0;
        take_listed(reader);
        return true;
    }
    return false;
}

static struct cycle_event *room_for(struct cycle_reader *reader, size_t count)
{
    if (reader->count + count > reader->capacity) {
        reader->capacity = 2 * (reader->count + count);
        reader->events = xrealloc(reader->events, reader->capacity, sizeof *reader->events);
    }
    return reader->events + reader->count;
}

static void gather_listed(struct cycle_reader *reader, uint64_t cycle, bool may_close)
{
    for (; reader->is_waiting && reader->waiting.cycle == cycle &&
           (may_close || !is_closing(reader->waiting.kind));
         take_listed(reader)) {
        *room_for(reader, 1) = reader->waiting;
        reader->count++;
    }
}

static void gather_cycle(struct cycle_reader *reader)
{
    const struct cycle_block *block = &reader->block;
    uint64_t cycle = block->first + reader->offset;
    if (reader->offset < block->length && !(reader->is_waiting && reader->waiting.cycle < cycle)) {
        gather_listed(reader, cycle, false);
        const struct design_sizes *count = &block->design->count;
        if (filter_keeps_cycle(&reader->filters[1], cycle))
            reader->count += block_events(block, reader->offset,
                                          room_for(reader, 1 + count->elements + count->channels));
        reader->offset++;
    } else {
        cycle = reader->waiting.cycle;
    }
    gather_listed(reader, reader->cycle = cycle, true);
}

static void apply_filters(struct cycle_reader *reader)
{
    size_t kept = 0;
    for (const struct cycle_event *event = reader->events; event < reader->events + reader->count;
         event++)
        if ((is_bracket(event->kind) ||
             event_passes(&reader->filters[0], reader->is_kept[0], event)) &&
            event_passes(&reader->filters[1], reader->is_kept[1], event))
            reader->events[kept++] = *event;
    reader->count = kept;
}

bool cycle_reader_next(struct cycle_reader *reader)
{
    for (reader->count = 0; reader->count == 0;) {
        while (reader->offset >= reader->block.length && !reader->is_waiting)
            if (!cycle_reader_next_block(reader))
                return false;
        gather_cycle(reader);
        if (reader->is_filtered && reader->count)
            apply_filters(reader);
        if (reader->stops_at_quiet_cycles)
            break;
    }
    return true;
}

bool count_stored(struct recording *recording, const struct fabric_run *run, struct range window,
                  struct statistics *statistics)
{
    struct cycle_reader reader;
    bool has_handshakes = false;
    struct filter filter = NO_FILTER;
    filter.first = window.start;
    filter.last = window.end - 1;
    cycle_reader_open(&reader, recording, run, &filter);
    while (cycle_reader_next_block(&reader)) {
        has_handshakes |= reader.block.length > 0;
        struct cycle_block part = block_within(&reader.block, window);
        statistics_count_block(statistics, &part);
        for (; reader.is_waiting; take_listed(&reader))
            if (filter_keeps_cycle(&filter, reader.waiting.cycle))
                statistics_count_event(statistics, &reader.waiting);
    }
    cycle_reader_close(&reader);
    return has_handshakes;
}
