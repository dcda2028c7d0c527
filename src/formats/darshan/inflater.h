/* Decompresses one stream after another from a part of a file. */
#pragma once

#include "base/range.h"

#include <stddef.h>

enum codec {
    CODEC_ZLIB,
    CODEC_GZIP,
    CODEC_BZIP2,
    CODEC_NONE, /* the whole part is one stream */
};

enum inflation {
    INFLATION_GOES_ON,
    INFLATION_ENDED,   /* and its checksum holds */
    INFLATION_STARVED, /* the part ended first */
    INFLATION_FAILED,
};

struct inflater *inflater_new(int fd, enum codec codec);
/* A stream starts at the start of `input`. */
void inflater_begin(struct inflater *inflater, struct range input);
/* Fills `*size` bytes unless the stream stops, and sets how many. */
enum inflation inflater_read(struct inflater *inflater, uint8_t *out, size_t *size);
/* Of the first byte that has not been used. */
uint64_t inflater_position(const struct inflater *inflater);
/* Where in `input` a stream might start; its end if nowhere. */
uint64_t inflater_find_stream(struct inflater *inflater, struct range input);
void inflater_free(struct inflater *inflater);
