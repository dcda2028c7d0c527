#include "store/write/blob_writer.h"

#include "base/range.h"
#include "store/format/chunk.h"

#include <stdlib.h>

enum {
    BLOCKS_LANE_SIZE = 4 * BLOCK_SIZE + 4096,
    FIRST_CAPACITY = 1 << 10,
    MAX_CAPACITY = 1 << 22, /* 64 MiB of hashes */
    MAX_PROBES = 16,
};

bool blob_writer_begin(struct blob_writer *writer, struct spool *spool, struct error *error)
{
    *writer = (struct blob_writer){.spool = spool, .known_capacity = FIRST_CAPACITY};
    writer->known = calloc(FIRST_CAPACITY, sizeof *writer->known);
    if (!writer->known)
        return fail(error, "out of memory");
    writer->lane = spool_add_lane(spool, CHUNK_BLOCKS, BLOCK_WIDTH, BLOCKS_LANE_SIZE, error);
    return writer->lane;
}

/* The slot that holds `hash`, else a free one, else one to overwrite: forgetting a block only
 * means storing it again, and keeps the memory bounded. */
static struct hash *slot_for(const struct blob_writer *writer, struct hash hash)
{
    size_t mask = writer->known_capacity - 1;
    size_t probes = writer->known_count * 2 < writer->known_capacity ? mask : MAX_PROBES;
    for (size_t i = 0; i < probes; i++) {
        struct hash *slot = &writer->known[(hash.low + i) & mask];
        if (hash_equals(*slot, hash) || !(slot->low | slot->high))
            return slot;
    }
    return &writer->known[(hash.low + hash.high % MAX_PROBES) & mask];
}

static void grow_known(struct blob_writer *writer)
{
    struct blob_writer larger = *writer;
    larger.known_capacity *= 2;
    larger.known = calloc(larger.known_capacity, sizeof *larger.known);
    if (!larger.known)
        return;
    for (size_t i = 0; i < writer->known_capacity; i++)
        if (writer->known[i].low | writer->known[i].high)
            *slot_for(&larger, writer->known[i]) = writer->known[i];
    struct hash *old = writer->known;
    writer->known = larger.known;
    writer->known_capacity = larger.known_capacity;
    free(old);
}

static void remember(struct blob_writer *writer, struct hash hash)
{
    if ((writer->known_count + 1) * 2 >= writer->known_capacity &&
        writer->known_capacity < MAX_CAPACITY)
        grow_known(writer);
    *slot_for(writer, hash) = hash;
    writer->known_count++;
}

struct storing {
    struct blob_writer *writer;
    struct error *error;
};

static bool store_block(void *context, const uint8_t *data, size_t size, struct hash *hash)
{
    const struct storing *storing = context;
    struct blob_writer *writer = storing->writer;
    if (hash_equals(*slot_for(writer, *hash), *hash))
        return true;
    struct staged_row *row = spool_reserve(writer->spool, writer->lane, size, storing->error);
    if (!row)
        return false;
    /* The name must be that of the copy, whatever has happened to the original since. */
    memcpy(row->fields + BLOCK_WIDTH, data, size);
    *hash = block_seal(row->fields, size);
    lane_commit(writer->lane, size);
    remember(writer, *hash);
    return true;
}

bool blob_write(struct blob_writer *writer, const void *data, size_t size, uint8_t *reference,
                size_t *reference_size, struct error *error)
{
    uint8_t *end = blob_refer(data, size, reference, store_block, &(struct storing){writer, error});
    *reference_size = end ? (size_t)(end - reference) : 0;
    return end;
}

void blob_writer_forget(struct blob_writer *writer)
{
    memset(writer->known, 0, writer->known_capacity * sizeof *writer->known);
    writer->known_count = 0;
}
