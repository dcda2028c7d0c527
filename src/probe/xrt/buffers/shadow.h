/* What a memory held when the probe last saw it, block by block. A block is a copy, which shows
 * just which bytes have changed; or a digest, which takes no room and shows only that some have.
 * `bytes` is always the start of the memory, and a piece lies within one block. */
#pragma once

#include "base/range.h"
#include "store/format/blob.h"

/* What a run left in a block. */
enum results {
    RESULTS_NONE,
    RESULTS_UNREAD,
    RESULTS_READ_BACK,
};

struct shadow_block {
    uint8_t *copy;
    uint64_t digest; /* without a copy; 0 stands for zeros */
    enum results results;
};

struct shadow {
    struct shadow_block *blocks;
    uint64_t size;
    bool is_users; /* the program may unmap what lies beside a piece */
};

/* Those that exist are abandoned, and their copies no longer count against the room for all. */
void shadows_forget_all(void);

/* It starts as zeros. False when out of memory. */
bool shadow_make(struct shadow *shadow, uint64_t size, bool is_users);
void shadow_free(struct shadow *shadow);

/* Cuts the part of one block off `*rest`. */
static inline bool next_block_piece(struct range *rest, struct range *piece)
{
    *piece = (struct range){rest->start,
                            min_u64(rest->end, (rest->start / BLOCK_SIZE + 1) * BLOCK_SIZE)};
    rest->start = piece->end;
    return !range_is_empty(*piece);
}

static inline struct shadow_block *shadow_block_of(const struct shadow *shadow, struct range piece)
{
    return &shadow->blocks[piece.start / BLOCK_SIZE];
}

/* The whole block that a piece lies in. */
struct range shadow_extent(const struct shadow *shadow, struct range piece);
/* Whether it knows the piece's very bytes. */
bool shadow_is_exact(const struct shadow *shadow, struct range piece);
/* Where it is not exact, a change anywhere in the block counts. */
bool shadow_equals(const struct shadow *shadow, const uint8_t *bytes, struct range piece);
/* The piece must be exact, or a whole block. */
uint64_t shadow_digest(const struct shadow *shadow, struct range piece);
/* Cuts `*rest` up to the end of its next change. The shadow must be exact there. */
bool shadow_next_change(const struct shadow *shadow, const uint8_t *bytes, struct range *rest,
                        struct range *change);

/* Takes the piece in, as a copy if that is worth the room. `digest`, if given, is the piece's.
 * False if the rest of the block has been taken in with it, and may have changed unnoticed. */
bool shadow_update(struct shadow *shadow, const uint8_t *bytes, struct range piece,
                   const uint64_t *digest);
