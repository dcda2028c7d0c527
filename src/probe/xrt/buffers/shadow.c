#include "probe/xrt/buffers/shadow.h"

#include "probe/core/core.h"
#include "probe/xrt/buffers/mapped.h"

#include <stdlib.h>

enum {
    LARGEST_COPIED_INPUT = 1 << 20,
    /* For all copies together. Only a copy tells results from the host's bytes beside them. */
    ROOM_FOR_INPUTS = 16 << 20,
    ROOM_FOR_RESULTS = 64 << 20,
    COMPARE_STEP = 256,
    SMALLEST_GAP = 8, /* a number that is replaced may keep some of its bytes */
};

static uint8_t zeros[BLOCK_SIZE];
static uint64_t copied_bytes;

void shadows_forget_all(void)
{
    copied_bytes = 0;
}

bool shadow_make(struct shadow *shadow, uint64_t size, bool is_users)
{
    *shadow =
        (struct shadow){calloc(size / BLOCK_SIZE + 1, sizeof *shadow->blocks), size, is_users};
    return shadow->blocks;
}

void shadow_free(struct shadow *shadow)
{
    struct range rest = {0, shadow->blocks ? shadow->size : 0};
    for (struct range block; next_block_piece(&rest, &block);) {
        uint8_t *copy = shadow_block_of(shadow, block)->copy;
        copied_bytes -= copy ? range_size(block) : 0;
        free(copy);
    }
    free(shadow->blocks);
    *shadow = (struct shadow){0};
}

struct range shadow_extent(const struct shadow *shadow, struct range piece)
{
    uint64_t start = piece.start / BLOCK_SIZE * BLOCK_SIZE;
    return (struct range){start, min_u64(start + BLOCK_SIZE, shadow->size)};
}

/* NULL if there is only a digest. */
static const uint8_t *known_bytes(const struct shadow *shadow, struct range piece)
{
    const struct shadow_block *block = shadow_block_of(shadow, piece);
    if (block->copy)
        return block->copy + piece.start % BLOCK_SIZE;
    return block->digest ? NULL : zeros;
}

bool shadow_is_exact(const struct shadow *shadow, struct range piece)
{
    return known_bytes(shadow, piece);
}

static bool can_read_beside(const struct shadow *shadow, const uint8_t *bytes, struct range piece)
{
    struct range whole = shadow_extent(shadow, piece);
    return !shadow->is_users || range_size(piece) == range_size(whole) ||
           is_mapped(bytes + whole.start, range_size(whole));
}

bool shadow_equals(const struct shadow *shadow, const uint8_t *bytes, struct range piece)
{
    const uint8_t *known = known_bytes(shadow, piece);
    if (known)
        return memcmp(known, bytes + piece.start, range_size(piece)) == 0;
    struct range whole = shadow_extent(shadow, piece);
    return can_read_beside(shadow, bytes, piece) &&
           block_digest(bytes + whole.start, range_size(whole)) ==
               shadow_block_of(shadow, piece)->digest;
}

uint64_t shadow_digest(const struct shadow *shadow, struct range piece)
{
    const uint8_t *known = known_bytes(shadow, piece);
    return known ? block_digest(known, range_size(piece)) : shadow_block_of(shadow, piece)->digest;
}

bool shadow_next_change(const struct shadow *shadow, const uint8_t *bytes, struct range *rest,
                        struct range *change)
{
    if (range_is_empty(*rest))
        return false;
    const uint8_t *before = known_bytes(shadow, *rest), *now = bytes + rest->start;
    size_t size = range_size(*rest), first = 0;
    while (first + COMPARE_STEP <= size && memcmp(before + first, now + first, COMPARE_STEP) == 0)
        first += COMPARE_STEP;
    while (first < size && before[first] == now[first])
        first++;
    if (first == size)
        return false;
    size_t last = first;
    for (size_t at = last + SMALLEST_GAP; at > last;) {
        if (at < size && before[at] != now[at]) {
            last = at;
            at += SMALLEST_GAP;
        } else {
            at--;
        }
    }
    *change = (struct range){rest->start + first, rest->start + last + 1};
    rest->start = change->end;
    return true;
}

static bool deserves_copy(const struct shadow *shadow, const struct shadow_block *block,
                          bool is_whole)
{
    if (probe_settings()->buffers == BUFFERS_SCAN)
        return true;
    if (block->results)
        return copied_bytes < ROOM_FOR_RESULTS;
    return (!is_whole || shadow->size <= LARGEST_COPIED_INPUT) && copied_bytes < ROOM_FOR_INPUTS;
}

bool shadow_update(struct shadow *shadow, const uint8_t *bytes, struct range piece,
                   const uint64_t *digest)
{
    struct shadow_block *block = shadow_block_of(shadow, piece);
    struct range whole = shadow_extent(shadow, piece);
    bool is_whole = range_size(piece) == range_size(whole), is_rest_known = true;
    if (!block->copy && !block->digest && shadow_equals(shadow, bytes, piece))
        return true;
    if (!block->copy) {
        uint64_t earlier = block->digest;
        bool is_readable = can_read_beside(shadow, bytes, piece);
        if ((!is_readable || deserves_copy(shadow, block, is_whole)) &&
            (block->copy = calloc(1, range_size(whole))))
            copied_bytes += range_size(whole);
        if (!is_readable) {
            is_rest_known = false;
        } else if (!block->copy || (earlier && !is_whole)) {
            block->digest =
                is_whole && digest ? *digest : block_digest(bytes + whole.start, range_size(whole));
            is_rest_known = is_whole || block->digest == earlier;
            piece = whole;
        }
    }
    if (block->copy)
        memcpy(block->copy + piece.start % BLOCK_SIZE, bytes + piece.start, range_size(piece));
    return is_rest_known;
}
