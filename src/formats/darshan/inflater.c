#include "formats/darshan/inflater.h"

#include "base/app/alloc.h"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WINDOW_SIZE = 128 << 10,
    LONGEST_START = 10,
};

/* A decoder counts the sizes down by what it uses. */
struct step {
    uint8_t *in, *out;
    size_t in_size, out_size;
};

static void deflate_begin(struct inflate_state *state, bool is_gzip)
{
    isal_inflate_init(state);
    state->crc_flag = is_gzip ? ISAL_GZIP : ISAL_ZLIB;
}

static enum inflation deflate_step(struct inflate_state *state, struct step *step)
{
    state->next_in = step->in;
    state->avail_in = (uint32_t)step->in_size;
    state->next_out = step->out;
    state->avail_out = (uint32_t)step->out_size;
    int result = isal_inflate(state);
    bool has_ended = result == ISAL_DECOMP_OK && state->block_state == ISAL_BLOCK_FINISH;
    step->in_size =
        state->avail_in + (has_ended ? (size_t)state->read_in_length / 8 : 0); /* it reads ahead */
    step->out_size = state->avail_out;
    return has_ended                  ? INFLATION_ENDED
           : result == ISAL_DECOMP_OK ? INFLATION_GOES_ON
                                      : INFLATION_FAILED;
}

struct inflater {
    int fd;
    enum codec codec;
    struct range input, held; /* what is still to be used; what is in the window */
    bz_stream bzip2;
    struct inflate_state deflate;
    uint8_t window[WINDOW_SIZE];
};

struct inflater *inflater_new(int fd, enum codec codec)
{
    struct inflater *inflater = xrealloc(NULL, 1, sizeof *inflater);
    memset(inflater, 0, offsetof(struct inflater, deflate));
    inflater->fd = fd;
    inflater->codec = codec;
    return inflater;
}

void inflater_begin(struct inflater *inflater, struct range input)
{
    inflater->input = input;
    deflate_begin(&inflater->deflate, inflater->codec == CODEC_GZIP);
    BZ2_bzDecompressEnd(&inflater->bzip2);
    require_memory(inflater->codec != CODEC_BZIP2 ||
                   BZ2_bzDecompressInit(&inflater->bzip2, 0, 0) == BZ_OK);
}

/* Has at least `wanted` bytes of the input in the window, if there are so many. Gives how many. */
static size_t fill_window(struct inflater *inflater, size_t wanted, uint8_t **bytes)
{
    struct range input = inflater->input, *held = &inflater->held;
    if (input.start < held->start || input.start + min_u64(wanted, range_size(input)) > held->end) {
        ssize_t got = pread(inflater->fd, inflater->window, min_u64(WINDOW_SIZE, range_size(input)),
                            (off_t)input.start);
        *held = range_at(input.start, got > 0 ? (uint64_t)got : 0);
    }
    *bytes = inflater->window + (input.start - held->start);
    return range_size(range_overlap(input, *held));
}

static enum inflation copy_step(struct inflater *inflater, struct step *step)
{
    size_t size = min_u64(step->in_size, step->out_size);
    memcpy(step->out, step->in, size);
    step->in_size -= size;
    step->out_size -= size;
    return size == range_size(inflater->input) ? INFLATION_ENDED : INFLATION_GOES_ON;
}

static enum inflation bzip2_step(bz_stream *stream, struct step *step)
{
    stream->next_in = (char *)step->in;
    stream->avail_in = (unsigned)step->in_size;
    stream->next_out = (char *)step->out;
    stream->avail_out = (unsigned)step->out_size;
    int result = BZ2_bzDecompress(stream);
    step->in_size = stream->avail_in;
    step->out_size = stream->avail_out;
    return result == BZ_STREAM_END ? INFLATION_ENDED
           : result == BZ_OK       ? INFLATION_GOES_ON
                                   : INFLATION_FAILED;
}

enum inflation inflater_read(struct inflater *inflater, uint8_t *out, size_t *size)
{
    enum inflation state = INFLATION_GOES_ON;
    size_t space = *size;
    while (state == INFLATION_GOES_ON && space > 0) {
        struct step step = {.out_size = space};
        step.out = out + (*size - space);
        size_t offered = step.in_size = fill_window(inflater, 1, &step.in);
        state = inflater->codec == CODEC_NONE    ? copy_step(inflater, &step)
                : inflater->codec == CODEC_BZIP2 ? bzip2_step(&inflater->bzip2, &step)
                                                 : deflate_step(&inflater->deflate, &step);
        inflater->input.start += offered - step.in_size;
        if (state == INFLATION_GOES_ON && step.in_size == offered && step.out_size == space)
            state = INFLATION_STARVED;
        space = step.out_size;
    }
    *size -= space;
    return state;
}

uint64_t inflater_position(const struct inflater *inflater)
{
    return inflater->input.start;
}

uint64_t inflater_find_stream(struct inflater *inflater, struct range input)
{
    uint8_t *at;
    for (inflater->input = input; fill_window(inflater, LONGEST_START, &at) >= LONGEST_START;
         inflater->input.start++)
        if (inflater->codec == CODEC_BZIP2
                ? memcmp(at, "BZh", 3) == 0 && memcmp(at + 4, "1AY&SY", 6) == 0
                : at[0] == 0x78 && (at[0] << 8 | at[1]) % 31 == 0)
            return inflater->input.start;
    return input.end;
}

void inflater_free(struct inflater *inflater)
{
    BZ2_bzDecompressEnd(&inflater->bzip2);
    free(inflater);
}
