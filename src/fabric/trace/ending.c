/* Nothing says that a design will never move again. So it counts as stuck once it has been quiet
 * for twice as long as ever before, and has work open: a token that is offered, a request with no
 * answer, a block that is still busy, or a valid that seems to wait for a ready which has gone low.
 * If its nodes also wait for each other in a ring, that is a deadlock, and is believed sooner. */
#include "fabric/trace/ending.h"

#include "base/text/text.h"

#include <inttypes.h>

enum {
    QUIET_IN_RING = 16,
    QUIET_WITH_NO_RING = 100,
    TELLING_RISES = 4, /* so many times, valid and ready do not rise together by chance */
    OPEN_WORK_NAMED = 6,
};

static uint64_t transfers_on(const struct halt *halt, uint32_t channel)
{
    return halt->histories[channel].cycles[TRANSFER];
}

/* Whether the bus's requests call for more on the channel of that role than has come. */
static bool is_owed(const struct halt *halt, const struct bus_link *bus, enum bus_role role)
{
    const struct channel_history *request = &halt->histories[bus->channels[REQUEST]];
    if (bus->channels[role] == NO_INDEX)
        return false;
    uint64_t given = transfers_on(halt, bus->channels[role]);
    if (role == RESPONSE && is_unconnected(halt->design, bus, request->cycles[TRANSFER], given))
        return false;
    if (role == REQUEST) /* write data may come first */
        return bus->channels[WRITE_DATA] != NO_INDEX &&
               transfers_on(halt, bus->channels[WRITE_DATA]) +
                       (halt->histories[bus->channels[WRITE_DATA]].handshake == VALID) >
                   request->beats_asked;
    if (role == RESPONSE && bus->kind != READS)
        return given < request->cycles[TRANSFER];
    return given < request->beats_asked &&
           halt->histories[bus->channels[role]].bursts < request->cycles[TRANSFER];
}

struct ring_search {
    const struct halt *halt;
    bool *is_unwanted; /* of each channel: it is part of a bus that has no need of it */
};

static bool is_wanted(const struct ring_search *search, uint32_t channel, uint8_t handshake)
{
    return search->halt->histories[channel].handshake == handshake && !search->is_unwanted[channel];
}

/* The next channel, from `*port` on, that the element waits at: one that is not taken; or else one
 * that it is ready for; or else any that has nothing for it. */
static struct wait next_wait(const struct ring_search *search, const struct element *element,
                             uint32_t *port)
{
    uint8_t awaited = 0;
    for (uint32_t i = 0; i < element->channel_count[INPUTS]; i++)
        awaited = is_wanted(search, element->channels[INPUTS][i], READY) ? READY : awaited;
    for (uint32_t i = 0; i < element->channel_count[OUTPUTS]; i++)
        awaited = is_wanted(search, element->channels[OUTPUTS][i], VALID) ? VALID : awaited;
    enum side side = awaited == VALID ? OUTPUTS : INPUTS;
    while (*port < element->channel_count[side]) {
        uint32_t channel = element->channels[side][(*port)++];
        if (is_wanted(search, channel, awaited))
            return (struct wait){channel, awaited == VALID};
    }
    return (struct wait){NO_INDEX, false};
}

static void mark_unwanted(const struct ring_search *search)
{
    const struct design *design = search->halt->design;
    for (uint32_t b = 0; b < design->bus_count; b++) {
        for (enum bus_role role = REQUEST; role < BUS_ROLES; role++) {
            uint32_t channel = design->buses[b].channels[role];
            if (channel != NO_INDEX && search->halt->histories[channel].handshake != VALID)
                search->is_unwanted[channel] = !is_owed(search->halt, &design->buses[b], role);
        }
    }
}

/* A valid that was high from the start, and never taken, is tied off if others have moved. */
static bool offers_work(const struct halt *halt, const struct channel_history *history)
{
    return history->handshake == VALID &&
           (halt->quiet_since == 0 ||
            history->cycles[0] + history->cycles[READY] + history->cycles[TRANSFER] > 0);
}

/* A sink that takes no more holds up all that lies before it, which may then look like a ring: a
 * DMA engine and its memory each refuse the other's token. Marks those nodes as done. */
static void rule_out_jams(const struct halt *halt, uint32_t marks[], uint32_t stack[])
{
    const struct design *design = halt->design;
    size_t count = 0;
    for (const struct channel *c = design->channels; c < design->channels + design->count.channels;
         c++) {
        const struct element *taker = c->to == NO_INDEX ? NULL : &design->elements[c->to];
        bool is_sink = !taker || taker->channel_count[INPUTS] + taker->channel_count[OUTPUTS] == 1;
        if (is_sink && c->from != NO_INDEX && !marks[c->from] &&
            offers_work(halt, &halt->histories[c - design->channels]))
            marks[stack[count++] = c->from] = NO_INDEX;
    }
    while (count > 0) {
        const struct element *jammed = &design->elements[stack[--count]];
        for (uint32_t i = 0; i < jammed->channel_count[INPUTS]; i++) {
            uint32_t channel = jammed->channels[INPUTS][i], giver = design->channels[channel].from;
            if (giver != NO_INDEX && !marks[giver] && halt->histories[channel].handshake == VALID)
                marks[stack[count++] = giver] = NO_INDEX;
        }
    }
}

/* Depth first, from the taker of each token that is stalled. */
static void find_ring(const struct halt *halt, struct run_outcome *outcome,
                      struct allocations *allocations)
{
    const struct design *design = halt->design;
    struct ring_search search = {.halt = halt};
    uint32_t *marks, *path, *ports; /* a mark is 1 + the place on the path, or NO_INDEX when done */
    struct wait *waits;
    ALLOCATE(allocations, marks, design->count.elements),
        ALLOCATE(allocations, path, design->count.elements);
    ALLOCATE(allocations, ports, design->count.elements),
        ALLOCATE(allocations, waits, design->count.elements);
    ALLOCATE(allocations, search.is_unwanted, design->count.channels);
    if (allocations->failed)
        return;
    mark_unwanted(&search);
    rule_out_jams(halt, marks, path);
    for (uint32_t c = 0; c < design->count.channels; c++) {
        uint32_t start = design->channels[c].to, depth = 1;
        if (halt->histories[c].handshake != VALID || start == NO_INDEX || marks[start])
            continue;
        for (marks[path[0] = start] = 1; depth > 0;) {
            uint32_t at = path[depth - 1];
            struct wait wait = waits[depth - 1] =
                next_wait(&search, &design->elements[at], &ports[at]);
            if (wait.channel == NO_INDEX) {
                marks[path[--depth]] = NO_INDEX;
                continue;
            }
            uint32_t next =
                end_of(&design->channels[wait.channel], wait.is_full ? INPUTS : OUTPUTS);
            if (next == NO_INDEX || marks[next] == NO_INDEX)
                continue;
            if (marks[next]) {
                outcome->ring = waits + marks[next] - 1;
                outcome->ring_length = depth - marks[next] + 1;
                return;
            }
            path[depth++] = next;
            marks[next] = depth;
        }
    }
}

/* Valid was never high alone, though ready was; and it kept in step with ready, either always or
 * more often than chance would have it. */
static bool waits_for_ready(const struct channel_history *history)
{
    return history->handshake == 0 && history->cycles[TRANSFER] && !history->cycles[VALID] &&
           (history->cycles[READY] ? history->joint_rises >= TELLING_RISES
                                   : history->was_ready_in_reset);
}

/* Two blocks that work in step also end like that. So unless its valid never once let ready be
 * alone, the giver must be known to have more: it refuses a token itself. */
static bool withholds_work(const struct halt *halt, uint32_t channel)
{
    const struct design *design = halt->design;
    uint32_t giver = design->channels[channel].from;
    if (!waits_for_ready(&halt->histories[channel]))
        return false;
    for (uint32_t b = 0; b < design->bus_count; b++)
        for (enum bus_role role = WRITE_DATA; role < BUS_ROLES; role++)
            if (design->buses[b].channels[role] == channel)
                return is_owed(halt, &design->buses[b], role);
    bool has_inputs = false, has_more = false;
    for (uint32_t i = 0; giver != NO_INDEX && i < design->elements[giver].channel_count[INPUTS];
         i++) {
        const struct channel_history *input =
            &halt->histories[design->elements[giver].channels[INPUTS][i]];
        has_inputs = true;
        has_more |= offers_work(halt, input);
    }
    return has_inputs ? has_more : giver != NO_INDEX && halt->histories[channel].cycles[READY] == 0;
}

struct open_work {
    const struct halt *halt;
    struct bytes *text;
    size_t count;
    uint32_t culprit;
};

/* Returns whether there is room to describe it. */
static bool add_work(struct open_work *open, uint32_t culprit)
{
    if (open->count == 0) {
        open->culprit = culprit;
        bytes_format(open->text, HANG_PREFIX "%" PRIu64, open->halt->quiet_since);
    }
    if (open->count++ >= OPEN_WORK_NAMED)
        return false;
    bytes_format(open->text, "; ");
    return true;
}

static void describe_latest(const struct open_work *open, uint32_t channel)
{
    const struct channel_history *history = &open->halt->histories[channel];
    const char *name = open->halt->design->channels[channel].name;
    if (history->cycles[TRANSFER])
        bytes_format(open->text, "\"%s\" last moved at cycle %" PRIu64, name,
                     history->latest_transfer);
    else
        bytes_format(open->text, "\"%s\" never moved", name);
}

static void add_open_requests(struct open_work *open, const struct bus_link *bus)
{
    const struct halt *halt = open->halt;
    enum bus_role role = is_owed(halt, bus, WRITE_DATA) ? WRITE_DATA : RESPONSE;
    uint32_t request = bus->channels[REQUEST], owed = bus->channels[role];
    if (!is_owed(halt, bus, role) || !add_work(open, halt->design->channels[owed].from))
        return;
    uint64_t requests = transfers_on(halt, request), beats = halt->histories[request].beats_asked;
    bytes_format(open->text, "\"%s\" has had %s and ", bus->name,
                 count_text(requests, "request").text);
    if (role == WRITE_DATA || (bus->kind == READS && beats > requests))
        bytes_format(open->text, "%" PRIu64 " of their %s (", transfers_on(halt, owed),
                     count_text(beats, "beat").text);
    else
        bytes_format(open->text, "%s (", count_text(transfers_on(halt, owed), "answer").text);
    describe_latest(open, request);
    bytes_format(open->text, ", ");
    describe_latest(open, owed);
    bytes_format(open->text, ")");
}

/* Whether its token is the first of a jam. One that was there from the start, as a loop's is, may
 * rest at a join whose other stream has ended. */
static bool heads_jam(const struct halt *halt, uint32_t channel)
{
    uint32_t index = halt->design->channels[channel].to;
    const struct element *taker = index == NO_INDEX ? NULL : &halt->design->elements[index];
    const struct channel_history *history = &halt->histories[channel];
    bool is_head = offers_work(halt, history);
    for (uint32_t i = 0; is_head && taker && i < taker->channel_count[OUTPUTS]; i++)
        is_head = !offers_work(halt, &halt->histories[taker->channels[OUTPUTS][i]]);
    for (uint32_t i = 0;
         is_head && taker && history->was_valid_at_start && i < taker->channel_count[INPUTS]; i++) {
        const struct channel_history *other = &halt->histories[taker->channels[INPUTS][i]];
        is_head = other->handshake & VALID || !other->cycles[TRANSFER] ||
                  other->cycles[TRANSFER] != history->cycles[TRANSFER];
    }
    return is_head;
}

/* The heads of jams come first. Returns whether there are any. */
static bool add_open_tokens(struct open_work *open)
{
    const struct halt *halt = open->halt;
    size_t before = open->count;
    for (int is_head = 1; is_head >= 0 && (is_head || open->count > 0); is_head--) {
        for (uint32_t c = 0; c < halt->design->count.channels; c++) {
            if (!offers_work(halt, &halt->histories[c]) || heads_jam(halt, c) != is_head ||
                !add_work(open, halt->design->channels[c].to))
                continue;
            describe_latest(open, c);
            bytes_format(open->text, ", and still offers a token");
        }
    }
    return open->count > before;
}

/* A block that has given fewer than it took may have dropped them, but then it is ready again. */
static void add_held_tokens(struct open_work *open, uint32_t index)
{
    const struct element *element = &open->halt->design->elements[index];
    if (element->channel_count[INPUTS] != 1 || element->channel_count[OUTPUTS] != 1)
        return;
    uint32_t output = *element->channels[OUTPUTS];
    const struct channel_history *in = &open->halt->histories[*element->channels[INPUTS]],
                                 *out = &open->halt->histories[output];
    if (in->handshake & READY || !in->cycles[READY] || out->handshake != READY ||
        in->cycles[TRANSFER] <= out->cycles[TRANSFER] || !add_work(open, index))
        return;
    bytes_format(
        open->text, "\"%s\" has taken %s and given %" PRIu64 ", and is not ready for more (",
        element->name, count_text(in->cycles[TRANSFER], "token").text, out->cycles[TRANSFER]);
    describe_latest(open, output);
    bytes_format(open->text, ")");
}

static uint32_t judge_open_work(const struct halt *halt, struct run_outcome *outcome,
                                struct bytes *message)
{
    const struct design *design = halt->design;
    struct open_work open = {halt, message, .culprit = NO_INDEX};
    for (uint32_t c = 0; c < design->count.channels; c++) {
        if (!withholds_work(halt, c) || !add_work(&open, design->channels[c].from))
            continue;
        describe_latest(&open, c);
        bytes_format(message, ", and its valid seems to wait for its ready, which stays low");
    }
    for (uint32_t b = 0; b < design->bus_count; b++)
        add_open_requests(&open, &design->buses[b]);
    for (uint32_t e = 0; e < design->count.elements; e++)
        add_held_tokens(&open, e);
    bool has_tokens = add_open_tokens(&open);
    if (open.count > OPEN_WORK_NAMED)
        bytes_format(message, "; and %zu more", open.count - OPEN_WORK_NAMED);
    if (open.count)
        outcome->ending = has_tokens ? RUN_LEFT_TOKENS : RUN_STOPPED;
    return open.culprit;
}

uint32_t judge_ending(const struct halt *halt, struct run_outcome *outcome, struct bytes *message,
                      struct allocations *allocations)
{
    uint64_t quiet = halt->cycles - halt->quiet_since;
    if (quiet < max_u64(2 * halt->longest_pause, QUIET_IN_RING))
        return NO_INDEX;
    find_ring(halt, outcome, allocations);
    if (outcome->ring_length == 0)
        return quiet < QUIET_WITH_NO_RING ? NO_INDEX : judge_open_work(halt, outcome, message);
    outcome->ending = RUN_DEADLOCKED;
    bytes_format(message, DEADLOCK_PREFIX HANG_PREFIX "%" PRIu64 "; ", halt->quiet_since);
    describe_ring(halt->design, outcome->ring, outcome->ring_length, message);
    return halt->design->channels[outcome->ring->channel].to;
}
