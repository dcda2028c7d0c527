#include "fabric/trace/run.h"

enum {
    START_NUMBERS = offsetof(struct run_start, filter.nodes) / sizeof(uint64_t),
    START_TEXTS = 3,
    OUTCOME_NUMBERS = offsetof(struct run_outcome, message) / sizeof(uint64_t),
    OUTCOME_TEXTS = 3,
    WAITS_NAMED = 8,
};

const char *const run_ending_names[RUN_ENDINGS] = {
    "unfinished", "deadlock", "cycle limit", "tokens left over", "error", "stopped", "completed"};

const char *const violation_names[VIOLATION_KINDS] = {"valid_dropped", "data_changed",
                                                      "unknown_handshake", "unknown_data"};

/* A struct's numbers are its first members. */
static void put_fields(struct bytes *out, const void *numbers, size_t number_count,
                       const char *const texts[], size_t text_count)
{
    for (size_t i = 0; i < number_count; i++)
        bytes_append_varint(out, ((const uint64_t *)numbers)[i]);
    for (size_t i = 0; i < text_count; i++)
        bytes_append_text(out, texts[i] ?: "");
}

static void take_fields(struct cursor *in, void *numbers, size_t number_count,
                        const char **const texts[], size_t text_count,
                        struct allocations *allocations)
{
    for (size_t i = 0; i < number_count; i++)
        ((uint64_t *)numbers)[i] = cursor_varint(in);
    for (size_t i = 0; i < text_count; i++) {
        const char *text = cursor_text(in);
        *texts[i] = *text ? allocate_text(allocations, "%s", text) : "";
    }
}

void run_start_encode(const struct run_start *start, struct bytes *out)
{
    put_fields(out, start, START_NUMBERS,
               (const char *[]){start->filter.nodes, start->producer, start->source}, START_TEXTS);
}

bool run_start_decode(struct cursor *in, struct run_start *start, struct allocations *allocations)
{
    take_fields(in, start, START_NUMBERS,
                (const char **[]){&start->filter.nodes, &start->producer, &start->source},
                START_TEXTS, allocations);
    return !in->failed && start->filter.period > 0;
}

void run_outcome_encode(const struct run_outcome *outcome, struct bytes *out)
{
    put_fields(out, outcome, OUTCOME_NUMBERS,
               (const char *[]){outcome->message, outcome->facts, outcome->gaps}, OUTCOME_TEXTS);
    for (size_t i = 0; i < outcome->ring_length; i++)
        bytes_append_varint(out, 2ULL * outcome->ring[i].channel + outcome->ring[i].is_full);
    for (size_t i = 0; i < outcome->violations_listed; i++) {
        const struct violation *violation = &outcome->violations[i];
        bytes_append_varint(out, violation->cycle);
        bytes_append_varint(out, (uint64_t)VIOLATION_KINDS * violation->channel + violation->kind);
    }
}

bool run_outcome_decode(struct cursor *in, const struct design *design, struct run_outcome *outcome,
                        struct allocations *allocations)
{
    struct run_outcome read = {0};
    take_fields(in, &read, OUTCOME_NUMBERS,
                (const char **[]){&read.message, &read.facts, &read.gaps}, OUTCOME_TEXTS,
                allocations);
    if (in->failed || read.ending >= RUN_ENDINGS || read.ring_length > in->left ||
        read.violations_listed > MOST_VIOLATIONS_LISTED || read.violations_listed > in->left ||
        (read.ring_length && !ALLOCATE(allocations, read.ring, read.ring_length)) ||
        (read.violations_listed && !ALLOCATE(allocations, read.violations, read.violations_listed)))
        return false;
    for (size_t i = 0; i < read.ring_length; i++) {
        uint64_t wait = cursor_varint(in);
        in->failed |= wait / 2 >= design->count.channels;
        read.ring[i] = (struct wait){(uint32_t)(wait / 2), wait % 2};
    }
    for (size_t i = 0; i < read.violations_listed; i++) {
        uint64_t cycle = cursor_varint(in), what = cursor_varint(in);
        in->failed |= what / VIOLATION_KINDS >= design->count.channels;
        read.violations[i] =
            (struct violation){cycle, (uint32_t)(what / VIOLATION_KINDS), what % VIOLATION_KINDS};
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
        if (wait->is_full && channel->edge == NO_INDEX &&
            !is_wiring(&design->elements[channel->from]))
            bytes_format(text, "\"%s\" waits for \"%s\" to take its token", source, target);
        else if (wait->is_full)
            bytes_format(text, "\"%s\" waits for \"%s\" to empty the full \"%s\"", source, target,
                         before);
        else
            bytes_format(text, "\"%s\" waits for a token from \"%s\"", target, source);
        if (!channel->is_name_derived)
            bytes_format(text, " (\"%s\" is %s)", channel->name,
                         wait->is_full ? "stalled" : "starved");
    }
    if (named > WAITS_NAMED)
        bytes_format(text, "; and so on, %zu more times", named - WAITS_NAMED);
}
