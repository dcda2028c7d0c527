#include "accel/model/event_file.h"

#include "base/app/alloc.h"
#include "store/format/note_keys.h"
#include "store/format/table.h"

enum {
    NOTES,
    BLOCKS,
    EVENTS,
    LANES,
    FULL_LANE = 256 << 10,
};

static const struct {
    uint16_t kind, width;
} forms[LANES] = {{CHUNK_NOTES, 0}, {CHUNK_BLOCKS, BLOCK_WIDTH}, {CHUNK_ACCEL_EVENTS, EVENT_WIDTH}};

static void drain(struct event_file *file, uint32_t lane, size_t least_size)
{
    if (file->lanes[lane].staged.size >= least_size)
        chunk_file_write_rows(
            &file->lanes[lane],
            (struct chunk_header){
                .kind = forms[lane].kind, lane, file->id, file->chunk_counts[lane]++},
            forms[lane].width);
}

void event_file_begin(struct event_file *file, FILE *stream)
{
    *file = (struct event_file){{{.stream = stream}, {.stream = stream}, {.stream = stream}},
                                .id = random_id()};
    event_file_note(file, NOTE_WEFT, WEFT_VERSION);
}

void event_file_note(struct event_file *file, const char *key, const char *text)
{
    chunk_file_stage_note(&file->lanes[NOTES], key, text);
    drain(file, NOTES, FULL_LANE);
}

void event_file_add(struct event_file *file, struct event event, const void *tail, size_t tail_size)
{
    uint64_t fields[EVENT_WIDTH];
    chunk_file_stage_row(&file->lanes[EVENTS], memcpy(fields, &event, sizeof fields), EVENT_WIDTH,
                         tail, tail_size);
    drain(file, EVENTS, FULL_LANE);
}

static bool keep_block(void *context, const uint8_t *data, size_t size, struct hash *hash)
{
    struct event_file *file = context;
    struct bytes *staged = &file->lanes[BLOCKS].staged;
    size_t start = staged->size;
    if (idmap_get(&file->stored, hash->low))
        return true;
    chunk_file_stage_row(&file->lanes[BLOCKS], (uint64_t[BLOCK_WIDTH]){0}, BLOCK_WIDTH, data, size);
    *hash = block_seal(((struct staged_row *)(staged->data + start))->fields, size);
    require_memory(idmap_put(&file->stored, hash->low, file));
    drain(file, BLOCKS, FULL_LANE);
    return true;
}

struct cursor event_file_store(struct event_file *file, const void *data, size_t size)
{
    file->reference.size = 0;
    uint8_t *start = bytes_extend(&file->reference, blob_reference_bound(size));
    require_memory(start);
    return cursor_over(start, (size_t)(blob_refer(data, size, start, keep_block, file) - start));
}

bool event_file_copy_blob(struct event_file *file, struct blob blob, struct blob_reader *blobs,
                          struct error *error)
{
    for (struct block block; blob_next(&blob, &block);) {
        if (block.form != BLOCK_HASHED || idmap_get(&file->stored, block.hash.low))
            continue;
        const uint8_t *bytes = block_read(blobs, &block, error);
        if (!bytes)
            return false;
        keep_block(file, bytes, block.size, &block.hash);
    }
    return true;
}

void event_file_end(struct event_file *file, const struct ending *ending)
{
    for (uint32_t lane = 0; lane < LANES; lane++)
        drain(file, lane, 1);
    chunk_file_end_stream(file->lanes, file->id, ending, file->chunk_counts, LANES);
    for (uint32_t lane = 0; lane < LANES; lane++)
        chunk_file_free(&file->lanes[lane]);
    idmap_free(&file->stored);
    bytes_free(&file->reference);
}
