/* Answers of one id come in the order of their requests, and write data in the order of all
 * requests. A bus with no channel for answers ends a request with its last data; one that has no
 * channel for data either carries the data with the request. */
#include "fabric/read/transactions.h"

#include "base/app/alloc.h"

#include <stdlib.h>

/* A channel may be part of several buses, where a block passes it straight through. */
struct bus_member {
    uint32_t bus;
    enum bus_role role;
    struct bus_member *next;
};

struct id_queue {
    struct open_request *first, *last;
};

static void read_beat(struct transaction_reader *reader)
{
    const struct fabric_run *run = reader->run;
    for (reader->is_waiting = false; !reader->is_waiting;) {
        struct error error;
        if (reader->rest.left) {
            reader->is_waiting =
                beat_decode(&reader->rest, &run->mapped->design, &reader->cycle, &reader->waiting);
            if (!reader->is_waiting) {
                messages_add(&reader->recording->damage,
                             "%s: some bus transfers of invocation %zu are malformed",
                             reader->recording->paths[run->stream->chunks->file], run->number);
                reader->rest.left = 0;
            }
            continue;
        }
        if (reader->next_chunk == run->beat_chunk_count)
            return;
        const struct chunk *chunk = run->beat_chunks[reader->next_chunk++];
        if (!recording_load(reader->recording, chunk, &reader->content, &error)) {
            messages_add(&reader->recording->damage, "%s", error.text);
            continue;
        }
        reader->rest = cursor_over(reader->content.data, reader->content.size);
        cursor_take(&reader->rest, chunk->header.plain_size);
        reader->cycle = 0;
    }
}

void transaction_reader_open(struct transaction_reader *reader, struct recording *recording,
                             const struct fabric_run *run,
                             void (*take)(const struct transaction *, void *), void *context)
{
    const struct design *design = &run->mapped->design;
    struct bus_member *member = NULL;
    *reader = (struct transaction_reader){.recording = recording, run, take, context};
    require_memory(ALLOCATE(&reader->allocations, reader->buses, design->bus_count) &&
                   (reader->members =
                        allocate(&reader->allocations, design->count.channels, sizeof(void *))) &&
                   ALLOCATE(&reader->allocations, member, (size_t)BUS_ROLES * design->bus_count));
    for (uint32_t b = 0; b < design->bus_count; b++) {
        reader->buses[b].least_delay = UINT64_MAX;
        for (enum bus_role role = REQUEST; role < BUS_ROLES; role++) {
            uint32_t channel = design->buses[b].channels[role];
            if (channel == NO_INDEX)
                continue;
            *member = (struct bus_member){b, role, reader->members[channel]};
            reader->members[channel] = member++;
        }
    }
    read_beat(reader);
}

/* It is the oldest of its id. */
static void close_request(struct transaction_reader *reader, struct open_request *request)
{
    struct bus_state *state = &reader->buses[request->so_far.bus];
    struct id_queue *queue = idmap_get(&state->by_id, request->so_far.id);
    reader->take(&request->so_far, reader->context);
    if (!(queue->first = request->next_of_id))
        free(idmap_remove(&state->by_id, request->so_far.id));
    *(request->older ? &request->older->newer : &state->oldest) = request->newer;
    *(request->newer ? &request->newer->older : &state->newest) = request->older;
    if (state->unfilled == request)
        state->unfilled = request->newer;
    state->open_count--;
    free(request);
}

static void answer(struct transaction_reader *reader, struct open_request *request, uint64_t cycle)
{
    request->so_far.is_answered = true;
    request->so_far.end = cycle;
    close_request(reader, request);
}

static const struct bus_link *bus_at(const struct transaction_reader *reader, uint32_t bus)
{
    return &reader->run->mapped->design.buses[bus];
}

static void take_data(struct transaction_reader *reader, uint32_t bus, const struct beat *beat,
                      uint64_t cycle)
{
    struct bus_state *state = &reader->buses[bus];
    struct open_request *request = state->unfilled;
    if (!request) {
        bytes_append(&state->early_data, beat, sizeof *beat);
        require_memory(!state->early_data.failed);
        return;
    }
    request->so_far.bytes += min_u64(beat->bytes, request->beat_bytes);
    if (++request->so_far.beats < request->length && !beat->is_last)
        return;
    request->due_since = cycle;
    state->unfilled = request->newer;
    if (bus_at(reader, bus)->channels[RESPONSE] == NO_INDEX)
        answer(reader, request, cycle);
}

static void take_early_data(struct transaction_reader *reader, uint32_t bus, uint64_t cycle)
{
    struct bus_state *state = &reader->buses[bus];
    for (struct beat beat; state->unfilled && state->early_data_used < state->early_data.size;) {
        memcpy(&beat, state->early_data.data + state->early_data_used, sizeof beat);
        state->early_data_used += sizeof beat;
        take_data(reader, bus, &beat, cycle);
    }
    if (state->early_data_used > state->early_data.size / 2) {
        state->early_data.size -= state->early_data_used;
        memmove(state->early_data.data, state->early_data.data + state->early_data_used,
                state->early_data.size);
        state->early_data_used = 0;
    }
}

static void open_request(struct transaction_reader *reader, uint32_t bus, const struct beat *beat)
{
    struct bus_state *state = &reader->buses[bus];
    struct open_request *request = xcalloc(1, sizeof *request);
    *request = (struct open_request){{bus, beat->is_write, false, beat->id, beat->address,
                                      .start = beat->cycle - min_u64(beat->lead, beat->cycle)},
                                     beat->length,
                                     beat->bytes,
                                     beat->cycle,
                                     .older = state->newest};
    *(state->newest ? &state->newest->newer : &state->oldest) = request;
    state->newest = request;
    state->open_count++;
    struct id_queue *queue = idmap_get(&state->by_id, beat->id) ?: xcalloc(1, sizeof *queue);
    *(queue->first ? &queue->last->next_of_id : &queue->first) = request;
    queue->last = request;
    require_memory(idmap_put(&state->by_id, beat->id, queue));
}

static void take_request(struct transaction_reader *reader, uint32_t bus, const struct beat *beat)
{
    struct bus_state *state = &reader->buses[bus];
    const uint32_t *channels = bus_at(reader, bus)->channels;
    bool is_alone = channels[WRITE_DATA] == NO_INDEX && channels[RESPONSE] == NO_INDEX;
    if (!is_alone || !state->newest) /* else it is a later beat of a burst */
        open_request(reader, bus, beat);
    struct open_request *request = state->newest;
    if (channels[WRITE_DATA] != NO_INDEX) {
        state->unfilled = state->unfilled ?: request;
        take_early_data(reader, bus, beat->cycle);
    } else if (beat->length && (is_alone || beat->is_write)) {
        request->so_far.bytes += beat->bytes;
        if (++request->so_far.beats >= request->length && is_alone)
            answer(reader, request, beat->cycle);
    }
}

static void take_response(struct transaction_reader *reader, uint32_t bus, const struct beat *beat)
{
    struct bus_state *state = &reader->buses[bus];
    const struct id_queue *queue = idmap_get(&state->by_id, beat->id);
    if (!queue) {
        reader->stray_answers++;
        return;
    }
    struct open_request *request = queue->first;
    struct transaction *so_far = &request->so_far;
    if (so_far->is_write || so_far->beats == 0)
        state->least_delay = min_u64(state->least_delay, beat->cycle - request->due_since);
    if (!so_far->is_write) {
        /* An AXI burst that starts at an unaligned address has less in its first beat. */
        bool is_cut = so_far->beats++ == 0 && bus_at(reader, bus)->protocol == AXI4;
        so_far->bytes +=
            request->beat_bytes -
            (is_cut && request->beat_bytes ? so_far->address % request->beat_bytes : 0);
    }
    if (so_far->is_write || beat->is_last || so_far->beats >= request->length)
        answer(reader, request, beat->cycle);
}

void transaction_reader_advance(struct transaction_reader *reader, uint64_t end)
{
    for (; reader->is_waiting && reader->waiting.cycle < end; read_beat(reader)) {
        const struct beat *beat = &reader->waiting;
        for (const struct bus_member *of = reader->members[beat->channel]; of; of = of->next)
            if (of->role == REQUEST)
                take_request(reader, of->bus, beat);
            else if (of->role == WRITE_DATA)
                take_data(reader, of->bus, beat, beat->cycle);
            else
                take_response(reader, of->bus, beat);
    }
}

void transaction_reader_close(struct transaction_reader *reader)
{
    for (uint32_t b = 0; b < reader->run->mapped->design.bus_count; b++) {
        struct bus_state *state = &reader->buses[b];
        for (struct open_request *request = state->oldest, *next; request; request = next) {
            next = request->newer;
            close_request(reader, request);
        }
        idmap_free(&state->by_id);
        bytes_free(&state->early_data);
    }
    bytes_free(&reader->content);
    allocations_free(&reader->allocations);
}
