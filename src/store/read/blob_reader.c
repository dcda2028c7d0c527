#include "store/read/blob_reader.h"

#include "base/app/alloc.h"
#include "base/containers/idmap.h"
#include "base/range.h"
#include "store/format/table.h"

#include <stdlib.h>

enum {
    CACHED_CHUNKS = 128,
};

struct stored_block {
    struct hash hash;
    const struct chunk *chunk;
    uint32_t offset, size : 31; /* within the chunk's content */
    uint32_t is_differences : 1;
};

struct blob_reader {
    struct recording *recording;
    struct stored_block *blocks;
    size_t block_count;
    struct idmap by_hash;
    struct cached_chunk {
        const struct chunk *chunk;
        struct bytes content;
    } cache[CACHED_CHUNKS];
};

bool blob_next(struct blob *blob, struct block *block)
{
    if (blob->size == 0)
        return false;
    memset(block, 0, sizeof *block);
    block->form = cursor_uint(&blob->reference, 1);
    block->size = min_u64(blob->size, BLOCK_SIZE);
    if (block->form == BLOCK_HASHED) {
        block->hash.low = cursor_uint(&blob->reference, 8);
        block->hash.high = cursor_uint(&blob->reference, 8);
    } else if (block->form == BLOCK_INLINE && block->size <= BLOCK_INLINE_SIZE) {
        const uint8_t *bytes = cursor_take(&blob->reference, block->size);
        if (bytes)
            memcpy(block->bytes, bytes, block->size);
    } else if (block->form != BLOCK_ZEROS) {
        return false;
    }
    if (blob->reference.failed)
        return false;
    blob->size -= block->size;
    return true;
}

bool blob_is_well_formed(struct blob blob)
{
    for (struct block block; blob_next(&blob, &block);)
        continue;
    return blob.size == 0;
}

static void list_blocks(struct blob_reader *reader, const struct chunk *chunk,
                        struct bytes *directory)
{
    struct table_reader table;
    if (!recording_load_plain(reader->recording, chunk, directory) ||
        !table_open(&table, cursor_over(directory->data, directory->size)))
        return;
    uint64_t offset = chunk->header.plain_size, end = offset + chunk->header.body_size;
    uint64_t fields[BLOCK_WIDTH], size;
    for (; table_next_fields(&table, fields, BLOCK_WIDTH, &size); offset += size) {
        if (size <= BLOCK_INLINE_SIZE || size > BLOCK_SIZE || !fits_within(offset, size, end))
            return;
        *APPEND(reader->blocks, reader->block_count) =
            (struct stored_block){{fields[0], fields[1]}, chunk, offset, size, fields[2] == 1};
    }
}

struct blob_reader *blob_reader_open(struct recording *recording)
{
    struct blob_reader *reader = xcalloc(1, sizeof *reader);
    reader->recording = recording;
    struct bytes directory = {0};
    for (size_t i = 0; i < recording->chunk_count; i++)
        if (recording->chunks[i].header.kind == CHUNK_BLOCKS)
            list_blocks(reader, &recording->chunks[i], &directory);
    bytes_free(&directory);
    for (size_t i = 0; i < reader->block_count; i++)
        require_memory(idmap_put(&reader->by_hash, reader->blocks[i].hash.low, &reader->blocks[i]));
    return reader;
}

void blob_reader_close(struct blob_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < CACHED_CHUNKS; i++)
        bytes_free(&reader->cache[i].content);
    idmap_free(&reader->by_hash);
    free(reader->blocks);
    free(reader);
}

static const struct stored_block *find(const struct blob_reader *reader, const struct block *block)
{
    const struct stored_block *stored = idmap_get(&reader->by_hash, block->hash.low);
    return stored && hash_equals(stored->hash, block->hash) && stored->size == block->size ? stored
                                                                                           : NULL;
}

static const uint8_t *load(struct blob_reader *reader, const struct stored_block *stored,
                           struct error *error)
{
    size_t number = (size_t)(stored->chunk - reader->recording->chunks);
    struct cached_chunk *cached = &reader->cache[number % CACHED_CHUNKS];
    if (cached->chunk != stored->chunk) {
        cached->chunk = NULL;
        if (!recording_load(reader->recording, stored->chunk, &cached->content, error))
            return NULL;
        cached->chunk = stored->chunk;
        const struct stored_block *block = stored;
        while (block > reader->blocks && block[-1].chunk == stored->chunk)
            block--;
        for (; block < reader->blocks + reader->block_count && block->chunk == stored->chunk;
             block++)
            if (block->is_differences)
                block_add_up(cached->content.data + block->offset, block->size);
    }
    return cached->content.data + stored->offset;
}

const uint8_t *block_read(struct blob_reader *reader, const struct block *block,
                          struct error *error)
{
    static uint8_t zeros[BLOCK_SIZE];
    if (block->form != BLOCK_HASHED)
        return block->form == BLOCK_ZEROS ? zeros : block->bytes;
    const struct stored_block *stored = find(reader, block);
    if (stored)
        return load(reader, stored, error);
    error_set(error, "the data was in a part of the recording that is damaged or missing");
    return NULL;
}

bool blob_read(struct blob_reader *reader, struct blob blob, uint8_t *out, struct error *error)
{
    for (struct block block; blob_next(&blob, &block); out += block.size) {
        const uint8_t *bytes = block_read(reader, &block, error);
        if (!bytes)
            return false;
        memcpy(out, bytes, block.size);
    }
    return blob.size == 0 || fail(error, "the reference to the data is malformed");
}

bool block_is_listed(const struct blob_reader *reader, const struct block *block)
{
    return block->form != BLOCK_HASHED || find(reader, block);
}

uint64_t blob_reader_count_misnamed(struct blob_reader *reader)
{
    uint64_t misnamed = 0;
    for (size_t i = 0; i < reader->block_count; i++) {
        const struct stored_block *stored = &reader->blocks[i];
        struct error ignored;
        const uint8_t *bytes = load(reader, stored, &ignored);
        misnamed += !bytes || !hash_equals(hash_of(bytes, stored->size), stored->hash);
    }
    return misnamed;
}
