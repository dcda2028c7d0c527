#include "formats/darshan/region.h"

#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/text/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    STEP = 256 << 10,
    MOST_BUFFERED = 24 << 20,
};

static uint8_t *room_for_step(struct region *region)
{
    uint8_t *scratch = bytes_extend(&region->buffer, STEP);
    require_memory(scratch);
    region->buffer.size -= STEP;
    return scratch;
}

/* Inflates the stream at the start of `rest`, and counts its bytes in `*size`. `*budget` pays for
 * all the work, also that on false starts. */
static enum inflation check_stream(struct region *region, struct range rest, uint64_t *size,
                                   uint64_t *budget)
{
    enum inflation state = INFLATION_GOES_ON;
    inflater_begin(region->inflater, rest);
    for (*size = 0; state == INFLATION_GOES_ON && *budget > 0;) {
        region->is_buffered &= region->buffer.size < MOST_BUFFERED;
        region->buffer.size = region->is_buffered ? region->buffer.size : 0;
        uint64_t position = inflater_position(region->inflater);
        size_t got = STEP;
        state = inflater_read(region->inflater, room_for_step(region), &got);
        region->buffer.size += got;
        *size += got;
        *budget -= min_u64(*budget, max_u64(got, inflater_position(region->inflater) - position));
    }
    return state;
}

static void add_to_runs(struct region *region, struct range stored, uint64_t size)
{
    struct run_of_bytes *run = region->run_count ? &region->runs[region->run_count - 1] : NULL;
    if (!run || run->stored.end != stored.start) {
        run = APPEND(region->runs, region->run_count);
        run->stored = stored;
    }
    run->stored.end = stored.end;
    run->size += size;
}

static void report_loss(struct region *region, struct range lost)
{
    if (range_is_empty(lost))
        return;
    region->is_damaged = true;
    messages_add(region->log->damage,
                 "%s: bytes %" PRIu64 " to %" PRIu64
                 " are damaged, and what the %s region had there is lost",
                 region->log->path, lost.start, lost.end - 1, region->name);
}

/* False if it inflates past the limit. */
static bool find_runs(struct region *region, struct range rest, bool is_cut)
{
    uint64_t budget = INFLATION_ALLOWANCE + MOST_INFLATION * range_size(rest),
             good_until = rest.start;
    while (!range_is_empty(rest)) {
        size_t buffered = region->buffer.size;
        uint64_t size;
        enum inflation state = check_stream(region, rest, &size, &budget);
        if (state == INFLATION_GOES_ON)
            return false;
        /* The end of a file takes a stream's checksum with it, but gives no cause to doubt the
         * rest. */
        if (state == INFLATION_ENDED ||
            (state == INFLATION_STARVED && is_cut && rest.start == good_until)) {
            report_loss(region, (struct range){good_until, rest.start});
            good_until = state == INFLATION_ENDED ? inflater_position(region->inflater) : rest.end;
            add_to_runs(region, (struct range){rest.start, good_until}, size);
            rest.start = good_until;
        } else {
            region->buffer.size = region->is_buffered ? buffered : 0;
            rest.start =
                inflater_find_stream(region->inflater, (struct range){rest.start + 1, rest.end});
        }
    }
    report_loss(region, (struct range){good_until, rest.end});
    return true;
}

void region_open(struct region *region, const struct log *log, struct range stored,
                 const char *name)
{
    static const enum codec codecs[] = {[COMPRESSION_ZLIB] = CODEC_ZLIB,
                                        [COMPRESSION_BZIP2] = CODEC_BZIP2,
                                        [COMPRESSION_NONE] = CODEC_NONE};
    struct range present = range_overlap(stored, (struct range){0, log->size});
    *region = (struct region){
        log, name, .inflater = inflater_new(log->fd, codecs[log->compression]), .is_buffered = true,
        .is_damaged = range_size(present) < range_size(stored)};
    if (!find_runs(region, present, region->is_damaged)) {
        region->run_count = 0;
        messages_add(
            log->damage,
            "%s: the %s region is refused: it inflates past the limit of %d times its size and %s",
            log->path, name, MOST_INFLATION, size_text(INFLATION_ALLOWANCE).text);
    }
}

void region_abandon(struct region *region, uint64_t size)
{
    if (size > 0 && !region->is_damaged)
        messages_add(region->log->damage,
                     "%s: the last %" PRIu64
                     " bytes of the %s region are no well-formed records, and are lost",
                     region->log->path, size, region->name);
}

bool region_next_run(struct region *region)
{
    if (region->next_run == region->run_count)
        return false;
    const struct run_of_bytes *run = &region->runs[region->next_run++];
    region->position += region->left;
    region->left = run->size;
    if (!region->is_buffered) {
        region->position = region->buffer.size = 0;
        inflater_begin(region->inflater, run->stored);
    }
    return true;
}

static bool refill(struct region *region, size_t size)
{
    struct bytes *buffer = &region->buffer;
    buffer->size -= region->position;
    memmove(buffer->data, buffer->data + region->position, buffer->size);
    region->position = 0;
    while (buffer->size < size) {
        size_t got = STEP;
        enum inflation state = inflater_read(region->inflater, room_for_step(region), &got);
        struct range rest = {inflater_position(region->inflater),
                             region->runs[region->next_run - 1].stored.end};
        buffer->size += got;
        if (state == INFLATION_ENDED && !range_is_empty(rest))
            inflater_begin(region->inflater, rest);
        else if (state != INFLATION_GOES_ON)
            break;
    }
    return buffer->size >= size; /* unless the file has changed */
}

const uint8_t *region_peek(struct region *region, size_t size)
{
    if (size > region->left || size > REGION_LONGEST_TAKE ||
        (region->position + size > region->buffer.size && !refill(region, size)))
        return NULL;
    return region->buffer.data + region->position;
}

const uint8_t *region_take(struct region *region, size_t size)
{
    const uint8_t *bytes = region_peek(region, size);
    region->position += bytes ? size : 0;
    region->left -= bytes ? size : 0;
    return bytes;
}

void region_close(struct region *region)
{
    inflater_free(region->inflater);
    free(region->runs);
    bytes_free(&region->buffer);
}
