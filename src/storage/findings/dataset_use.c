#include "storage/findings/dataset_use.h"

#include "base/range.h"

enum {
    GOOD_CHUNK = 1 << 20,
    LARGEST_BUFFER = 128 << 10,
    /* A piece takes about 5 microseconds, in which so much can be copied, or compressed. */
    PIECE_IN_COPIED_BYTES = 16 << 10,
    PIECE_IN_FILTERED_BYTES = 1 << 10,
};

/* Whether the elements lie side by side, in a dataset with no chunks. */
static bool is_one_run(const struct dataset_use *use)
{
    const struct dataset_layout *layout = &use->layout;
    bool may_continue = true;
    for (size_t i = layout->rank; i-- > 0;) {
        if (use->lengths[i] == 0 || (use->lengths[i] > 1 && (!may_continue || use->strides[i] > 1 ||
                                                             (i == 0 && layout->is_record))))
            return false;
        may_continue &= use->lengths[i] >= layout->shape[i];
    }
    return true;
}

/* More is moved for other reasons too: strings of any length, fill values, the library's buffer. */
static void keep_to_layout(struct dataset_use *use)
{
    uint64_t touched = use->chunks * use->chunk_size;
    if (use->chunk_size) {
        use->moved = min_u64(use->moved, use->way == OP_WRITE ? 2 * touched : touched);
        use->pieces = touched < 2 * use->bytes ? min_u64(use->pieces, use->chunks) : use->pieces;
    } else if (is_one_run(use)) {
        if (use->moved > 4 * use->bytes + LARGEST_BUFFER * use->calls)
            use->time = u64_of((double)use->time * (double)use->bytes / (double)use->moved);
        use->moved = min_u64(use->moved, use->bytes);
        use->pieces = min_u64(use->pieces, use->calls);
    }
}

static uint64_t span_of(const struct dataset_use *use, size_t dimension)
{
    uint64_t length = use->lengths[dimension];
    return length > 1 ? min_u64(length * max_u64(use->strides[dimension], 1),
                                max_u64(use->layout.shape[dimension], length))
                      : length;
}

/* `use` has the layout, and no sums yet. */
static struct dataset_use use_in(struct dataset_use use, const struct access *access)
{
    const uint64_t *sums = access->sums;
    use.time = sums[ACCESS_TIME];
    use.lead_time = sums[ACCESS_LEAD_TIME];
    for (size_t way = 0; way < DIRECTIONS; way++) {
        use.pieces += sums[ACCESS_CALLS_BENEATH + way];
        use.moved += sums[ACCESS_BYTES_BENEATH + way];
    }
    use.all_pieces = use.pieces;
    use.all_moved = use.moved;
    if (access->kind != use.way)
        return use;
    use.calls = sums[ACCESS_CALLS];
    use.needed = use.bytes = sums[ACCESS_BYTES];
    use.chunks = sums[ACCESS_CHUNKS];
    use.independent_calls = access->form < FORM_IPUT ? use.calls : 0;
    uint64_t each = use.bytes / max_u64(use.calls, 1), last = max_u64(use.layout.rank, 1) - 1;
    bool is_whole = each >= product_of(use.layout.shape, use.layout.rank) * use.layout.element_size;
    if (access_shape(access, use.lengths, use.strides) == 0)
        for (size_t i = 0; i < use.layout.rank; i++)
            use.lengths[i] = is_whole ? use.layout.shape[i] : each == use.layout.element_size;
    if (use.lengths[last])
        use.needed = use.bytes / use.lengths[last] * span_of(&use, last);
    keep_to_layout(&use);
    return use;
}

static void add_use(struct dataset_use *sum, const struct dataset_use *part, uint64_t *longest)
{
    sum->calls += part->calls;
    sum->bytes += part->bytes;
    sum->chunks += part->chunks;
    sum->needed += part->needed;
    sum->independent_calls += part->independent_calls;
    sum->pieces += part->pieces;
    sum->moved += part->moved;
    sum->all_pieces += part->all_pieces;
    sum->all_moved += part->all_moved;
    sum->time += part->time;
    sum->lead_time += part->lead_time;
    if (part->calls == 0 || part->time <= *longest)
        return;
    *longest = part->time;
    memcpy(sum->lengths, part->lengths, sizeof sum->lengths);
    memcpy(sum->strides, part->strides, sizeof sum->strides);
}

/* Chunks wait in the cache, so the calls that resize, flush or close do some of the writing. */
bool dataset_use_of(struct dataset_use *use, const struct file_usage *usage, enum op_kind way,
                    double least_ratio)
{
    const struct dataset *dataset = usage->file->dataset;
    uint32_t kinds = 1U << way;
    if (way == OP_WRITE && least_ratio == 0)
        kinds |= 1 << OP_TRUNCATE | 1 << OP_OTHER | 1 << OP_CLOSE;
    struct dataset_use blank = {usage, .way = way}, others = blank;
    uint64_t longest[2] = {0};
    if (!dataset || !layout_decode(dataset->layout, &blank.layout))
        return false;
    if (blank.layout.chunks[0])
        blank.chunk_size =
            product_of(blank.layout.chunks, blank.layout.rank) * blank.layout.element_size;
    *use = blank;
    for (const struct access *access = dataset->accesses;
         access < dataset->accesses + dataset->access_count; access++) {
        if (access->module != usage->module || !(kinds >> access->kind & 1) ||
            access->form == FORM_FAILED)
            continue;
        struct dataset_use part = use_in(blank, access);
        bool is_left_out = least_ratio > 0 && !(work_ratio(&part) >= least_ratio);
        add_use(is_left_out ? &others : use, &part, &longest[is_left_out]);
    }
    use->fair_time = (double)others.time / (double)max_u64(others.bytes, 1);
    return use->calls > 0 && use->bytes > 0;
}

/* A filtered chunk takes one call to read or to write, and is then worked on whole. */
uint64_t bytes_handled(const struct dataset_use *use)
{
    return use->layout.filter_count
               ? u64_of((double)min_u64(use->chunks, use->pieces) * (double)use->chunk_size)
               : use->moved;
}

static double work_of_piece(const struct dataset_use *use)
{
    return use->layout.filter_count ? PIECE_IN_FILTERED_BYTES : PIECE_IN_COPIED_BYTES;
}

double share_of_calls(const struct dataset_use *use)
{
    double calls = 2 * work_of_piece(use) * (double)use->calls;
    return calls / (calls + (double)use->needed);
}

double work_ratio(const struct dataset_use *use)
{
    double piece = work_of_piece(use);
    double cached_piece = use->layout.filter_count ? piece / 16 : piece / 2;
    double done = (double)max_u64(bytes_handled(use), use->bytes) + piece * (double)use->pieces +
                  cached_piece * (double)range_size((struct range){use->pieces, use->chunks});
    return (done + piece * (double)use->calls) /
           ((double)use->needed + 2 * piece * (double)use->calls);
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
        uint64_t wanted = i == layout->rank - 1 ? span_of(use, i)
                          : use->strides[i] > 1 ? 1
                                                : use->lengths[i];
        chunk[i] = max_u64(min_u64(wanted, room), 1);
        room /= chunk[i];
    }
    for (size_t i = layout->rank; may_grow && i-- > 0;) {
        uint64_t factor = max_u64(min_u64(room, layout->shape[i] / chunk[i]), 1);
        chunk[i] *= factor;
        room /= factor;
    }
}
