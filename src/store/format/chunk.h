/* The unit of a recording file; docs/format.md gives its layout. Writing allocates nothing. */
#pragma once

#include "base/cursor.h"

enum {
    FORMAT_VERSION = 2,
    CHUNK_MAGIC_SIZE = 8,
    CHUNK_HEADER_SIZE = 56,
    CHUNK_TRAILER_SIZE = 8,
    CHUNK_MAX_PAYLOAD = 16 << 20,
};

/* The store's own kinds. Each layer takes its kinds from 16 up. */
enum {
    CHUNK_NOTES = 1,
    CHUNK_BLOCKS = 2,
    CHUNK_END = 3,
    CHUNK_IS_COPY = 0x8000, /* added to any kind: see store/write/spool_copy.h */
};

#define END_LANE UINT32_MAX

extern const uint8_t chunk_magic[CHUNK_MAGIC_SIZE];

/* How a writer should compress a chunk. */
enum packing {
    PACKING_GENERAL,
    PACKING_NOISE, /* small numbers that seldom repeat: looking for matches would waste time */
    PACKING_BULK,  /* anything, at a gigabyte a second or more */
};

struct chunk_header {
    uint16_t version, kind;
    uint32_t lane;
    uint64_t stream;
    uint32_t sequence;
    uint32_t plain_size;  /* the start of the payload, which is never compressed */
    uint32_t stored_size; /* the rest of the payload; compressed unless it equals body_size */
    uint32_t body_size;
    enum packing packing; /* not stored */
    uint64_t payload_checksum, header_checksum;
};

static inline size_t chunk_payload_size(const struct chunk_header *header)
{
    return (size_t)header->plain_size + header->stored_size;
}

static inline size_t chunk_size(const struct chunk_header *header)
{
    return CHUNK_HEADER_SIZE + chunk_payload_size(header) + CHUNK_TRAILER_SIZE;
}

/* The memory that chunk_pack needs for its compressor. */
size_t chunk_workspace_size(void);

/* Makes a chunk of `content` in `out`, which has room for the content, a header and a trailer.
 * The caller has set the header's kind, lane, stream, sequence, plain_size and packing. `workspace`
 * starts zeroed and is kept between calls. Returns the chunk's size. */
size_t chunk_pack(struct chunk_header header, const uint8_t *content, size_t size, void *workspace,
                  uint8_t *out);

/* Gives a chunk, whose header has been parsed, another sequence number. */
void chunk_renumber(struct chunk_header header, uint32_t sequence, uint8_t *chunk);

/* False unless `bytes` start with an intact header. It may be of a later format version. */
bool chunk_parse_header(struct cursor bytes, struct chunk_header *header);

/* Decodes a payload into `content`, which has room for plain_size + body_size bytes. For one thread
 * at a time. Uses no malloc. */
bool chunk_unpack(const struct chunk_header *header, const uint8_t *payload, uint8_t *content);
