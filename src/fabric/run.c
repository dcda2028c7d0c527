#include "fabric/run.h"

enum {
    START_NUMBERS = offsetof(struct run_start, filter.nodes) / sizeof(uint64_t),
    START_TEXTS = 4,
    WAITS_NAMED = 8,
};

const char *const run_ending_names[RUN_ENDINGS] = {
    "unfinished", "deadlock", "cycle limit", "tokens left over", "error", "stopped", "completed"};

void run_start_encode(const struct run_start *start, struct bytes *out)
{
    uint64_t numbers[START_NUMBERS];
    memcpy(numbers, start, sizeof numbers);
    for (size_t i = 0; i < START_NUMBERS; i++)
        bytes_append_varint(out, numbers[i]);
    const char *texts[START_TEXTS] = {start->filter.nodes, start->producer, start->source,
                                      start->facts};
    for (size_t i = 0; i < START_TEXTS; i++)
        bytes_append_text(out, texts[i]);
}

bool run_start_decode(struct cursor *in, struct run_start *start, struct holdings *holdings)
{
    uint64_t numbers[START_NUMBERS];
    for (size_t i = 0; i < START_NUMBERS; i++)
        numbers[i] = cursor_varint(in);
    memcpy(start, numbers, sizeof numbers);
    const char **texts[START_TEXTS] = {&start->filter.nodes, &start->producer, &start->source,
                                       &start->facts};
    for (size_t i = 0; i < START_TEXTS; i++)
        *texts[i] = hold_text(holdings, "%s", cursor_text(in));
    return !in->failed && start->filter.period > 0;
}

void run_outcome_encode(const struct run_outcome *outcome, struct bytes *out)
{
    bytes_append_varint(out, outcome->ending);
    bytes_append_varint(out, outcome->lacks);
    bytes_append_varint(out, outcome->output_checksum);
    bytes_append_text(out, outcome->message ? outcome->message : "");
    bytes_append_varint(out, outcome->ring_length);
    for (size_t i = 0; i < outcome->ring_length; i++)
        bytes_append_varint(out, 2ULL * outcome->ring[i].channel + outcome->ring[i].is_full);
}

bool run_outcome_decode(struct cursor *in, const struct design *design, struct run_outcome *outcome,
                        struct holdings *holdings)
{
    struct run_outcome read = {.ending = cursor_varint(in)};
    read.lacks = cursor_varint(in);
    read.output_checksum = cursor_varint(in);
    read.message = hold_text(holdings, "%s", cursor_text(in));
    read.ring_length = cursor_varint(in);
    if (in->failed || read.ending >= RUN_ENDINGS || read.ring_length > in->left ||
        (read.ring_length && !HOLD(holdings, read.ring, read.ring_length)))
        return false;
    for (size_t i = 0; i < read.ring_length; i++) {
        uint64_t wait = cursor_varint(in);
        if (wait / 2 >= design->count.channels)
            return false;
        read.ring[i] = (struct wait){(uint32_t)(wait / 2), wait % 2};
    }
    *outcome = read;
    return !in->failed;
}

/* Of the channels along a kernel edge, only the last leads into something that is not wiring. */
void describe_ring(const struct design *design, const struct wait ring[], size_t length,
                   struct bytes *text)
{
    size_t named = 0;
    for (const struct wait *wait = ring; wait < ring + length; wait++) {
        const struct channel *channel = &design->channels[wait->channel];
        if (channel->to == NO_INDEX || channel->from == NO_INDEX ||
            is_wiring(&design->elements[channel->to]) || named++ >= WAITS_NAMED)
            continue;
        const char *before = design->elements[channel->from].name,
                   *target = design->elements[channel->to].name;
        const char *source = channel->edge == NO_INDEX
                                 ? before
                                 : design->nodes[design->edges[channel->edge].from].name;
        bytes_format(text, "%s", named > 1 ? "; " : "");
        if (wait->is_full)
            bytes_format(text, "\"%s\" waits for \"%s\" to empty the full \"%s\"", source, target,
                         before);
        else
            bytes_format(text, "\"%s\" waits for a token from \"%s\"", target, source);
    }
    if (named > WAITS_NAMED)
        bytes_format(text, "; and so on, %zu more times", named - WAITS_NAMED);
}
