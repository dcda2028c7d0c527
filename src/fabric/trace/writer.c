#include "fabric/trace/writer.h"

#include "base/random.h"
#include "base/range.h"
#include "store/format/chunk.h"
#include "store/format/hash.h"

#include <stdatomic.h>

enum {
    LONGEST_TOKEN = 3 * VARINT_MAX_SIZE,
    LISTED_BYTES =
        256 << 10, /* a list ends with the next cycle after this, or at four times this */
};

static bool write_content(struct trace_sink sink, uint16_t kind, const struct bytes *content,
                          size_t plain_size, struct error *error)
{
    if (content->failed)
        return fail(error, "out of memory");
    if (content->size > CHUNK_MAX_PAYLOAD)
        return fail(error, "the design takes more than the limit of %d MiB to store",
                    CHUNK_MAX_PAYLOAD >> 20);
    return sink.write(sink.context, kind, content->data, plain_size, content->size, error);
}

bool trace_write_design(struct trace_sink sink, const struct design *design, uint64_t *checksum,
                        struct error *error)
{
    struct bytes content = {0};
    bytes_extend(&content, sizeof *checksum);
    design_encode(design, &content);
    if (!content.failed) {
        *checksum = checksum_of(content.data + sizeof *checksum, content.size - sizeof *checksum);
        put_uint(content.data, *checksum, sizeof *checksum);
    }
    bool ok = write_content(sink, CHUNK_FABRIC_DESIGN, &content, sizeof *checksum, error);
    bytes_free(&content);
    return ok;
}

/* Gives the size of the key, with which every chunk of an invocation starts. */
static size_t start_content(struct trace_writer *writer)
{
    writer->content.size = 0;
    bytes_append_varint(&writer->content, writer->key);
    return writer->content.size;
}

bool trace_begin(struct trace_writer *writer, struct trace_sink sink, const struct design *design,
                 const struct run_start *start, struct error *error)
{
    static _Atomic uint64_t latest_key;
    *writer = (struct trace_writer){.sink = sink, .filter = start->filter, .key = ++latest_key};
    block_create(&writer->block, design, &writer->allocations);
    statistics_create(&writer->statistics, design, &writer->allocations);
    ALLOCATE(&writer->allocations, writer->is_kept, design->count.elements);
    ALLOCATE(&writer->allocations, writer->token_values, design->count.channels);
    writer->is_filtered = !filter_keeps_all(&start->filter);
    writer->block.first = start->first_working_cycle;
    if (!allocations_check(&writer->allocations, error) ||
        !filter_choose_elements(&writer->filter, design, writer->is_kept, error))
        return false;
    size_t plain_size = start_content(writer);
    run_start_encode(start, &writer->content);
    return write_content(sink, CHUNK_FABRIC_START, &writer->content, plain_size, error);
}

/* What is blank takes no room. A reader applies the filter again, to whatever else is left. */
static void blank_unwanted(struct trace_writer *writer)
{
    const struct filter *filter = &writer->filter;
    struct cycle_block *block = &writer->block;
    const struct design *design = block->design;
    for (uint32_t c = 0; c < design->count.channels; c++)
        if (!filter_keeps_channel(filter, design, writer->is_kept, c))
            memset(block_handshakes(block, c), 0, block->length);
    for (uint32_t e = 0; e < design->count.elements; e++)
        if (!writer->is_kept[e])
            memset(block_states(block, e), 0, block->length);
    bool is_any_kept = false;
    for (size_t start = 0, end; start < block->length; start = end + 1) {
        for (end = start; end < block->length && !filter_keeps_cycle(filter, block->first + end);)
            end++;
        is_any_kept |= end < block->length;
        if (!is_any_kept && end == block->length)
            break;
        for (uint32_t i = 0; end > start && i < design->count.channels + design->count.elements;
             i++)
            memset(block_handshakes(block, i) + start, 0, end - start);
    }
    block->length = is_any_kept ? block->length : 0;
}

static bool store_block(struct trace_writer *writer, struct error *error)
{
    const struct cycle_block *block = &writer->block;
    uint64_t lowest = block->length ? block->first : UINT64_MAX;
    uint64_t highest = block->length ? block->first + block->length - 1 : 0;
    struct bytes *content = &writer->content;
    start_content(writer);
    bytes_append_varint(content,
                        writer->listed.size ? min_u64(lowest, writer->lowest_cycle) : lowest);
    bytes_append_varint(content, max_u64(highest, writer->highest_cycle));
    size_t plain_size = content->size;
    block_encode(block, content);
    bytes_append(content, writer->listed.data, writer->listed.size);
    content->failed |= writer->listed.failed;
    return write_content(writer->sink, CHUNK_FABRIC_BLOCK, content, plain_size, error);
}

void trace_add_token(struct trace_writer *writer, uint64_t cycle, uint32_t channel, uint64_t value)
{
    uint64_t *hash = &writer->statistics.channels[channel].of[COUNT_TOKEN_HASH];
    *hash = random_next(&(uint64_t){*hash * 3 + value}) ?: 1;
    if (writer->is_filtered &&
        !(filter_keeps_cycle(&writer->filter, cycle) &&
          filter_keeps_channel(&writer->filter, writer->block.design, writer->is_kept, channel)))
        return;
    uint8_t *at = bytes_extend(&writer->tokens, LONGEST_TOKEN);
    if (!at)
        return;
    at = put_varint(at, (uint64_t)channel << 1 | (cycle != writer->token_cycle));
    if (cycle != writer->token_cycle)
        at = put_varint(at, cycle - writer->token_cycle);
    at = put_varint(at, zigzag(value - writer->token_values[channel]));
    writer->tokens.size = (size_t)(at - writer->tokens.data);
    writer->token_cycle = cycle;
    writer->token_values[channel] = value;
}

void trace_add_beat(struct trace_writer *writer, const struct beat *beat)
{
    beat_encode(beat, &writer->beat_cycle, &writer->beats);
}

/* Empties the list. */
static bool store_list(struct trace_writer *writer, uint16_t kind, struct bytes *list,
                       struct error *error)
{
    if (list->size == 0 && !list->failed)
        return true;
    size_t plain_size = start_content(writer);
    bytes_append(&writer->content, list->data, list->size);
    writer->content.failed |= list->failed;
    list->size = 0;
    return write_content(writer->sink, kind, &writer->content, plain_size, error);
}

bool trace_flush(struct trace_writer *writer, struct error *error)
{
    struct cycle_block *block = &writer->block;
    uint64_t next = block->first + block->length;
    block_derive(block, true);
    statistics_count_block(&writer->statistics, block);
    if (writer->is_filtered)
        blank_unwanted(writer);
    bool ok = (block->length == 0 && writer->listed.size == 0) || store_block(writer, error);
    block->first = next;
    block->length = writer->listed.size = writer->previous_cycle = writer->highest_cycle = 0;
    writer->token_cycle = writer->beat_cycle = 0;
    memset(writer->token_values, 0, block->design->count.channels * sizeof(uint64_t));
    return ok && store_list(writer, CHUNK_FABRIC_TOKENS, &writer->tokens, error) &&
           store_list(writer, CHUNK_FABRIC_BEATS, &writer->beats, error);
}

bool trace_list(struct trace_writer *writer, const struct cycle_event *event, struct error *error)
{
    statistics_count_event(&writer->statistics, event);
    if (!event_passes(&writer->filter, writer->is_kept, event) && !is_bracket(event->kind))
        return true;
    size_t limit = event->cycle == writer->previous_cycle ? 4 * LISTED_BYTES : LISTED_BYTES;
    if (writer->listed.size > limit && !trace_flush(writer, error))
        return false;
    writer->lowest_cycle =
        writer->listed.size ? min_u64(writer->lowest_cycle, event->cycle) : event->cycle;
    writer->highest_cycle = max_u64(writer->highest_cycle, event->cycle);
    event_encode(event, &writer->previous_cycle, &writer->listed);
    return true;
}

bool trace_end(struct trace_writer *writer, const struct run_outcome *outcome, struct error *error)
{
    if (!trace_flush(writer, error))
        return false;
    size_t plain_size = start_content(writer);
    run_outcome_encode(outcome, &writer->content);
    statistics_encode(&writer->statistics, &writer->content);
    return write_content(writer->sink, CHUNK_FABRIC_OUTCOME, &writer->content, plain_size, error);
}

void trace_writer_free(struct trace_writer *writer)
{
    bytes_free(&writer->listed);
    bytes_free(&writer->tokens);
    bytes_free(&writer->beats);
    bytes_free(&writer->content);
    allocations_free(&writer->allocations);
}
