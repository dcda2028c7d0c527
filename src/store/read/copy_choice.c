#include "store/read/copy_choice.h"

#include "base/app/alloc.h"

#include <stdlib.h>

/* The latest copy of one stream. */
struct copy {
    size_t file;
    uint64_t time;
    uint32_t *chunk_counts; /* for each lane; NULL if there is no copy */
    uint64_t lane_count;
};

static bool is_copy(const struct chunk *chunk)
{
    return chunk->header.kind & CHUNK_IS_COPY;
}

static void read_end(struct recording *recording, const struct chunk *chunk, struct copy *latest)
{
    struct bytes content = {0};
    struct ending ending;
    bool is_loaded = recording_load(recording, chunk, &content, &(struct error){0});
    struct cursor rest = cursor_over(content.data, is_loaded ? content.size : 0);
    uint64_t lane_count = cursor_ending(&rest, &ending);
    if (!rest.failed && lane_count <= rest.left && ending.time >= latest->time) {
        free(latest->chunk_counts);
        *latest = (struct copy){chunk->file, ending.time, xcalloc(lane_count + 1, sizeof(uint32_t)),
                                lane_count};
        for (uint64_t lane = 0; lane < lane_count; lane++)
            latest->chunk_counts[lane] = (uint32_t)cursor_varint(&rest);
    }
    bytes_free(&content);
}

/* The stream is shown as it was at one moment. Its later trace would not agree with the copy's
 * counters. */
static bool belongs_to(const struct copy *copy, const struct chunk *chunk)
{
    const struct chunk_header *header = &chunk->header;
    return is_copy(chunk) ? chunk->file == copy->file
                          : header->lane < copy->lane_count &&
                                header->sequence < copy->chunk_counts[header->lane];
}

/* Moves the chunks that stay to `out`, and gives the place after them. */
static struct chunk *choose_in_stream(struct recording *recording, const struct chunk *first,
                                      const struct chunk *end, struct chunk *out)
{
    bool has_own = false, has_own_data = false, has_own_end = false;
    for (const struct chunk *chunk = first; chunk < end; chunk++) {
        has_own |= !is_copy(chunk);
        has_own_data |= !is_copy(chunk) && chunk->header.lane > 0;
        has_own_end |= chunk->header.kind == CHUNK_END;
    }
    struct copy copy = {0};
    for (const struct chunk *chunk = first; !has_own_end && chunk < end; chunk++)
        if (chunk->header.kind == (CHUNK_END | CHUNK_IS_COPY))
            read_end(recording, chunk, &copy);
    /* A copy of the notes alone says less than any data of the stream's own. */
    bool uses_copy = copy.chunk_counts && (copy.lane_count > 1 || !has_own_data);
    for (const struct chunk *chunk = first; chunk < end; chunk++) {
        if (uses_copy ? belongs_to(&copy, chunk) : !has_own || !is_copy(chunk)) {
            *out = *chunk;
            out++->header.kind &= ~CHUNK_IS_COPY;
        }
    }
    free(copy.chunk_counts);
    return out;
}

void choose_among_copies(struct recording *recording)
{
    struct chunk *chunks = recording->chunks, *all_end = chunks + recording->chunk_count,
                 *out = chunks;
    for (const struct chunk *first = chunks, *end = chunks; first < all_end; first = end) {
        while (end < all_end && end->header.stream == first->header.stream)
            end++;
        out = choose_in_stream(recording, first, end, out);
    }
    recording->chunk_count = (size_t)(out - chunks);
}
