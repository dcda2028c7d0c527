#include "storage/findings/dataset_use.h"

#include "base/range.h"

enum {
    GOOD_CHUNK = 1 << 20,
    /* A piece takes about 5 microseconds, in which so much can be copied, or compressed. */
    PIECE_IN_COPIED_BYTES = 16 << 10,
    PIECE_IN_FILTERED_BYTES = 1 << 10,
};

static void take_access(struct dataset_use *use, const struct access *access, uint64_t *longest)
{
    const uint64_t *sums = access->sums;
    uint64_t strides[MAX_RANK];
    use->time += sums[ACCESS_TIME];
    use->lead_time += sums[ACCESS_LEAD_TIME];
    for (size_t way = 0; way < DIRECTIONS; way++) {
        use->pieces += sums[ACCESS_CALLS_BENEATH + way];
        use->moved += sums[ACCESS_BYTES_BENEATH + way];
    }
    if (access->kind != use->way)
        return;
    use->calls += sums[ACCESS_CALLS];
    use->bytes += sums[ACCESS_BYTES];
    use->chunks += sums[ACCESS_CHUNKS];
    use->independent_calls += access->form < FORM_IPUT ? sums[ACCESS_CALLS] : 0;
    if (sums[ACCESS_TIME] <= *longest)
        return;
    *longest = sums[ACCESS_TIME];
    memset(use->lengths, 0, sizeof use->lengths);
    bool is_whole = sums[ACCESS_BYTES] / max_u64(sums[ACCESS_CALLS], 1) >=
                    product_of(use->layout.shape, use->layout.rank) * use->layout.element_size;
    if (access_shape(access, use->lengths, strides) == 0 && is_whole)
        memcpy(use->lengths, use->layout.shape, sizeof use->lengths);
}

/* Chunks wait in the cache, so some of the writing is done by the calls that resize, flush or
 * close.
 */
bool dataset_use_of(struct dataset_use *use, const struct file_usage *usage, enum op_kind way)
{
    const struct dataset *dataset = usage->file->dataset;
    uint32_t kinds =
        1U << way | (way == OP_WRITE ? 1 << OP_TRUNCATE | 1 << OP_OTHER | 1 << OP_CLOSE : 0);
    uint64_t longest = 0;
    *use = (struct dataset_use){usage, .way = way};
    if (!dataset || !layout_decode(dataset->layout, &use->layout))
        return false;
    for (const struct access *access = dataset->accesses;
         access < dataset->accesses + dataset->access_count; access++)
        if (access->module == usage->module && kinds >> access->kind & 1 &&
            access->form != FORM_FAILED)
            take_access(use, access, &longest);
    if (use->layout.chunks[0])
        use->chunk_size =
            product_of(use->layout.chunks, use->layout.rank) * use->layout.element_size;
    return use->calls > 0 && use->bytes > 0;
}

/* A filtered chunk takes one call to read or to write, and is then worked on whole. */
uint64_t bytes_handled(const struct dataset_use *use)
{
    return use->layout.filter_count
               ? u64_of((double)min_u64(use->chunks, use->pieces) * (double)use->chunk_size)
               : use->moved;
}

double work_ratio(const struct dataset_use *use)
{
    double piece = use->layout.filter_count ? PIECE_IN_FILTERED_BYTES : PIECE_IN_COPIED_BYTES;
    double cached_piece = use->layout.filter_count ? piece / 16 : piece / 2;
    double done = (double)max_u64(bytes_handled(use), use->bytes) + piece * (double)use->pieces +
                  cached_piece * (double)range_size((struct range){use->pieces, use->chunks});
    return (done + piece * (double)use->calls) /
           ((double)use->bytes + 2 * piece * (double)use->calls);
}

uint64_t cache_needed(const struct dataset_use *use)
{
    return (use->chunks + use->calls - 1) / use->calls * use->chunk_size;
}

/* An unfiltered chunk that the cache cannot hold is read in pieces instead. */
bool is_reloaded(const struct dataset_use *use)
{
    double count = use->chunk_size > 0;
    for (size_t i = 0; use->chunk_size && i < use->layout.rank; i++) {
        uint64_t along = (use->layout.shape[i] - 1) / max_u64(use->layout.chunks[i], 1) + 1;
        count *= (double)along;
    }
    return count > 0 &&
           (double)min_u64(use->chunks, use->pieces) >= 2 * count * (double)use->usage->rank_count;
}

void fitting_chunk(const struct dataset_use *use, bool may_grow, uint64_t chunk[MAX_RANK])
{
    const struct dataset_layout *layout = &use->layout;
    uint64_t room = max_u64(GOOD_CHUNK / max_u64(layout->element_size, 1), 1);
    for (size_t i = layout->rank; i-- > 0;) {
        chunk[i] = max_u64(min_u64(use->lengths[i], room), 1);
        room /= chunk[i];
    }
    for (size_t i = layout->rank; may_grow && i-- > 0;) {
        uint64_t factor = max_u64(min_u64(room, layout->shape[i] / chunk[i]), 1);
        chunk[i] *= factor;
        room /= factor;
    }
}
