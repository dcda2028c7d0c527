/* All that is counted about one file under one API. Operations are folded into a tally for each
 * thread, in their order; tallies are then added up in any order. Nothing here allocates. */
#pragma once

#include "storage/record/frequent.h"
#include "storage/record/op.h"

enum {
    SIZE_BUCKETS = 10,
};

/* The positions are part of the file format. Times are those of the stream's clock; 0 is never. */
enum tally_field {
    /* These are added. Those with a `+ DIRECTIONS` after them have one for each direction. */
    TALLY_CALLS = 0,       /* one for each kind of operation, of those that succeeded */
    TALLY_OTHER_TIME = 28, /* in the kinds that Darshan lacks, but for syncs */
    TALLY_LOCK_WAIT,       /* also in vain */
    TALLY_UNMAPPED_BYTES,
    TALLY_MAPPED_IN, /* of those */
    TALLY_BYTES = 32,
    TALLY_TIME = TALLY_BYTES + DIRECTIONS,
    TALLY_META_TIME = TALLY_TIME + DIRECTIONS,
    TALLY_SEQUENTIAL,
    TALLY_CONSECUTIVE = TALLY_SEQUENTIAL + DIRECTIONS,
    TALLY_SWITCHES = TALLY_CONSECUTIVE + DIRECTIONS,
    TALLY_OFF_WORD,
    TALLY_OFF_BLOCK,
    TALLY_SIZES, /* SIZE_BUCKETS for each direction */
    TALLY_FAILURES = TALLY_SIZES + DIRECTIONS * SIZE_BUCKETS,
    TALLY_FAILED_TIME,
    TALLY_APPROXIMATE,
    TALLY_UNFINISHED,
    TALLY_INLINE_BYTES,
    TALLY_MAPPED_BYTES,
    TALLY_ASYNC_TRANSFERS,
    TALLY_ASYNC_CALLS = TALLY_ASYNC_TRANSFERS + DIRECTIONS, /* but for closes */
    TALLY_LATE,
    TALLY_NOTHING,       /* stays 0, for the counters that only logs have */
    TALLY_FETCHED,       /* into the cache, while they were mapped */
    TALLY_VARIANTS = 76, /* MAX_VARIANTS of them */
    TALLY_SYNC_TIME = TALLY_VARIANTS + MAX_VARIANTS, /* of that in writing */

    /* These each merge in a way of their own. */
    TALLY_MODE,
    TALLY_RENAMED_FROM,
    TALLY_MAX_BYTE,
    TALLY_MAX_TIME = TALLY_MAX_BYTE + DIRECTIONS,
    TALLY_MAX_TIME_SIZE = TALLY_MAX_TIME + DIRECTIONS,
    TALLY_FIRST_START = TALLY_MAX_TIME_SIZE + DIRECTIONS, /* for read, write, open and close */
    TALLY_LAST_END = TALLY_FIRST_START + OP_CLOSE + 1,
    TALLY_SHOWN_FIELDS = TALLY_LAST_END + OP_CLOSE + 1,

    /* What folding carries from one operation to the next. */
    TALLY_BUSY_UNTIL = TALLY_SHOWN_FIELDS, /* for each of the three timers */
    TALLY_THREAD = TALLY_BUSY_UNTIL + DIRECTIONS + 1,
    TALLY_LAST_BYTE,
    TALLY_LAST_DIRECTION = TALLY_LAST_BYTE + DIRECTIONS, /* 1 + the direction */
    TALLY_FIELDS,
};

enum {
    TALLY_PACKED_BOUND = TALLY_FIELDS * (1 + VARINT_MAX_SIZE) + 1 + 2 * FREQUENT_PACKED_BOUND,
};

struct tally {
    uint64_t fields[TALLY_FIELDS];
    struct frequent sizes, strides;
};

void tally_clear(struct tally *tally);
void tally_fold(struct tally *tally, const struct op ops[], size_t count);

/* With `goes_on`, it keeps what folding needs to continue. */
uint8_t *tally_pack(const struct tally *tally, bool goes_on, uint8_t *out);
bool tally_unpack(struct tally *tally, struct cursor packed);
/* Adds a packed tally, whose times it moves by `shift`. Without `frequencies`, those are left out.
 */
bool tally_add(struct tally *tally, struct cursor packed, uint64_t shift, bool frequencies);
/* Much quicker, for those who need neither moments nor frequencies. */
void tally_add_counts(uint64_t fields[TALLY_FIRST_START], struct cursor packed);

static inline uint64_t tally_bytes(const struct tally *tally)
{
    return tally->fields[TALLY_BYTES + OP_READ] + tally->fields[TALLY_BYTES + OP_WRITE];
}

static inline uint64_t tally_time(const struct tally *tally)
{
    return tally->fields[TALLY_TIME + OP_READ] + tally->fields[TALLY_TIME + OP_WRITE] +
           tally->fields[TALLY_META_TIME];
}

/* As Darshan counts them: with the calls that give a descriptor or a stream for an open file. */
static inline uint64_t tally_opens(const struct tally *tally)
{
    const uint64_t *calls = tally->fields + TALLY_CALLS;
    return calls[OP_OPEN] + calls[OP_DUP] + calls[OP_FILENO] + calls[OP_FDOPEN];
}

/* Whether any call on the file succeeded. */
bool tally_has_success(const struct tally *tally);
