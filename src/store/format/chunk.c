#include "store/format/chunk.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"
#include "base/range.h"
#include "store/format/hash.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

enum {
    COMPRESSION_LEVEL = 1,
    NOISE_LEVEL = -20,
    SMALLEST_COMPRESSED = 2048, /* below this, starting the compressor costs a short process more */
    SAMPLE_SIZE = 2048,
    SAMPLE_COUNT = 4,
    /* Bulk data may take this long to compress, so that any content is stored at 1 GB/s: */
    BULK_BYTES_PER_NS = 4,
    BULK_SHARE_OF_PAUSES = 32,
    BULK_MOST_SAVED_UP = 4 * NS_PER_MS,
    CHECKED_HEADER_SIZE = CHUNK_HEADER_SIZE - 8,
};

/* As in PNG's signature, the odd bytes show a transfer that rewrote line ends or dropped a bit. */
const uint8_t chunk_magic[CHUNK_MAGIC_SIZE] = {0x89, 'W', 'E', 'F', 'T', '\r', '\n', 0x1a};

struct workspace {
    ZSTD_CCtx *compressor;
    int64_t bulk_time_left;
    uint64_t bulk_done_at;
    uint64_t memory[];
};

size_t chunk_workspace_size(void)
{
    return sizeof(struct workspace) + ZSTD_estimateCCtxSize(COMPRESSION_LEVEL);
}

/* Returns 0 unless the result is smaller than `limit`. */
static size_t compress(struct workspace *workspace, enum packing packing, const uint8_t *data,
                       size_t size, uint8_t *out, size_t limit)
{
    if (!workspace->compressor)
        workspace->compressor =
            ZSTD_initStaticCCtx(workspace->memory, ZSTD_estimateCCtxSize(COMPRESSION_LEVEL));
    ZSTD_CCtx *compressor = workspace->compressor;
    ZSTD_CCtx_reset(compressor, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_compressionLevel,
                           packing == PACKING_GENERAL ? COMPRESSION_LEVEL : NOISE_LEVEL);
    /* A negative level would otherwise leave out the Huffman coding. */
    ZSTD_CCtx_setParameter(compressor, ZSTD_c_literalCompressionMode, 1);
    size_t packed = ZSTD_compress2(compressor, out, size, data, size);
    return ZSTD_isError(packed) || packed >= limit ? 0 : packed;
}

/* Weights hardly shrink and are slow to try, so a large body is sampled first. */
static bool is_worth_compressing(struct workspace *workspace, const uint8_t *body, size_t size,
                                 uint8_t *scratch)
{
    if (size < 16 * SAMPLE_SIZE * SAMPLE_COUNT)
        return size >= SMALLEST_COMPRESSED;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        const uint8_t *sample = body + size / (2 * SAMPLE_COUNT) * (2 * i + 1);
        if (compress(workspace, PACKING_GENERAL, sample, SAMPLE_SIZE, scratch, SAMPLE_SIZE * 7 / 8))
            return true;
    }
    return false;
}

static size_t try_compressing(struct workspace *workspace, enum packing packing,
                              const uint8_t *body, size_t size, uint8_t *out)
{
    return is_worth_compressing(workspace, body, size, out)
               ? compress(workspace, packing, body, size, out, size)
               : 0;
}

/* What zstd takes differs tenfold with the content, which no small sample foretells. */
static size_t try_compressing_bulk(struct workspace *workspace, const uint8_t *body, size_t size,
                                   uint8_t *out)
{
    uint64_t start = clock_now();
    int64_t left = workspace->bulk_time_left +
                   (int64_t)(size / BULK_BYTES_PER_NS +
                             (start - workspace->bulk_done_at) / BULK_SHARE_OF_PAUSES);
    size_t packed = left > 0 ? try_compressing(workspace, PACKING_BULK, body, size, out) : 0;
    workspace->bulk_done_at = clock_now();
    left += packed ? (int64_t)((size - packed) / BULK_BYTES_PER_NS) : 0; /* less is to be written */
    /* A thread that was put to sleep meanwhile must not leave a long debt. */
    left = (left < BULK_MOST_SAVED_UP ? left : BULK_MOST_SAVED_UP) -
           (int64_t)min_u64(workspace->bulk_done_at - start, size * BULK_BYTES_PER_NS);
    workspace->bulk_time_left = left;
    return packed;
}

static void write_header(const struct chunk_header *header, uint8_t *out)
{
    uint8_t *at = mempcpy(out, chunk_magic, CHUNK_MAGIC_SIZE);
    at = put_uint(at, FORMAT_VERSION, 2);
    at = put_uint(at, header->kind, 2);
    at = put_uint(at, header->lane, 4);
    at = put_uint(at, header->stream, 8);
    at = put_uint(at, header->sequence, 4);
    at = put_uint(at, header->plain_size, 4);
    at = put_uint(at, header->stored_size, 4);
    at = put_uint(at, header->body_size, 4);
    at = put_uint(at, header->payload_checksum, 8);
    put_uint(at, checksum_of(out, CHECKED_HEADER_SIZE), 8);
}

size_t chunk_pack(struct chunk_header header, const uint8_t *content, size_t size, void *workspace,
                  uint8_t *out)
{
    header.plain_size = (uint32_t)min_u64(header.plain_size, size); /* it may have been rewritten */
    uint8_t *payload = out + CHUNK_HEADER_SIZE;
    uint8_t *stored = mempcpy(payload, content, header.plain_size);
    const uint8_t *body = content + header.plain_size;
    header.body_size = (uint32_t)(size - header.plain_size);
    header.stored_size =
        header.packing == PACKING_BULK
            ? try_compressing_bulk(workspace, body, header.body_size, stored)
            : try_compressing(workspace, header.packing, body, header.body_size, stored);
    if (header.stored_size == 0) {
        header.stored_size = header.body_size;
        memcpy(stored, body, header.body_size);
    }
    header.payload_checksum = checksum_of(payload, chunk_payload_size(&header));
    chunk_renumber(header, header.sequence, out);
    return chunk_size(&header);
}

void chunk_renumber(struct chunk_header header, uint32_t sequence, uint8_t *chunk)
{
    header.sequence = sequence;
    write_header(&header, chunk);
    memcpy(chunk + chunk_size(&header) - CHUNK_TRAILER_SIZE, chunk + CHECKED_HEADER_SIZE,
           CHUNK_TRAILER_SIZE);
}

bool chunk_parse_header(struct cursor bytes, struct chunk_header *header)
{
    const uint8_t *start = cursor_take(&bytes, CHUNK_MAGIC_SIZE);
    header->version = cursor_uint(&bytes, 2);
    header->kind = cursor_uint(&bytes, 2);
    header->lane = cursor_uint(&bytes, 4);
    header->stream = cursor_uint(&bytes, 8);
    header->sequence = cursor_uint(&bytes, 4);
    header->plain_size = cursor_uint(&bytes, 4);
    header->stored_size = cursor_uint(&bytes, 4);
    header->body_size = cursor_uint(&bytes, 4);
    header->payload_checksum = cursor_uint(&bytes, 8);
    header->header_checksum = cursor_uint(&bytes, 8);
    return start && !bytes.failed && memcmp(start, chunk_magic, CHUNK_MAGIC_SIZE) == 0 &&
           header->header_checksum == checksum_of(start, CHECKED_HEADER_SIZE) &&
           header->stored_size <= header->body_size &&
           (uint64_t)header->plain_size + header->body_size <= CHUNK_MAX_PAYLOAD;
}

bool chunk_unpack(const struct chunk_header *header, const uint8_t *payload, uint8_t *content)
{
    if (header->stored_size == header->body_size) {
        memcpy(content, payload, chunk_payload_size(header));
        return true;
    }
    memcpy(content, payload, header->plain_size);
    static ZSTD_DCtx *decompressor; /* making one costs more than a small chunk does */
    void *memory = decompressor ? NULL : raw_map(-1, 0, ZSTD_estimateDCtxSize());
    if (memory)
        decompressor = ZSTD_initStaticDCtx(memory, ZSTD_estimateDCtxSize());
    return decompressor && ZSTD_decompressDCtx(decompressor, content + header->plain_size,
                                               header->body_size, payload + header->plain_size,
                                               header->stored_size) == header->body_size;
}
