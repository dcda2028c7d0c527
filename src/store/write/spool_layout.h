/* What a spool's file holds: a header, an outbox, and the lanes. store/write/spool.h tells how they
 * are used. */
#pragma once

#include "store/format/ending.h"
#include "store/write/collector.h"
#include "store/write/destination.h"
#include "store/write/ring.h"

#include <stdatomic.h>
#include <unistd.h>

enum {
    SPOOL_MAX_LANES = 1 << 16,
    LANE_MAX_SIZE = 512 << 10,
    OUTBOX_SIZE = 256 << 10,
    SPOOL_METERS = 24,
    METER_SHARDS = 8,
};

/* A layer may use a lane's memory in a way of its own. It then keeps no bytes in use, appends the
 * lane's chunks itself, and gives a flusher to whoever finishes the stream. */
struct lane {
    uint32_t size; /* with this header */
    uint32_t index;
    uint16_t kind;
    uint8_t width;
    uint8_t is_private; /* one thread fills and drains it, without the callers' lock */
    uint32_t backed;    /* only so many of its bytes may be touched: see spool_back */
    /* The next chunk's sequence number above the bytes in use. One store commits a row or a
     * drain, so a kill leaves neither half done: at worst a chunk is written twice. */
    _Atomic uint64_t state;
    uint64_t rows[];
};

/* Its bytes follow the header's last page: see store/write/outbox.h. */
struct outbox {
    _Atomic uint64_t put, taken; /* all the bytes so far */
    uint32_t backed;
    atomic_bool is_being_filled;
    atomic_bool is_neglected; /* the collector is not waited for, until it takes something */
};

struct spool_header {
    _Atomic uint64_t magic; /* set last */
    uint64_t stream;
    uint32_t size; /* up to the first lane */
    _Atomic uint32_t lane_count;
    int32_t pid;
    bool is_leader;      /* the end of this stream publishes the destination */
    bool is_optional;    /* nothing is written of it, unless it gains a lane or ends badly */
    bool minds_space;    /* it takes no more rows once store/write/space.h says so */
    atomic_bool is_left; /* to the collector, which has counted it */
    _Atomic bool is_being_copied; /* these three are for store/write/spool_copy.h */
    _Atomic uint32_t rewriters, rewrites;
    uint64_t last_alive; /* a time at which the writer was */
    _Atomic uint64_t next_look;
    struct missed_calls {
        _Atomic uint64_t count;
        char cause[256];
    } missed;
    /* Sums that a layer keeps for its flusher. Threads add to different shards. */
    _Atomic uint64_t meters[METER_SHARDS][SPOOL_METERS];
    struct outbox outbox;
    struct ending ending;
    struct ring ring;
    struct destination destination;
};

struct spool {
    struct spool_header *header;
    struct lane **lanes;
    uint8_t *spare, *spare_end;        /* mapped, and in no lane yet */
    const uint8_t *_Atomic backed_end; /* all from the header up to here is backed */
    uint64_t file_size;                /* up to `spare_end` */
    uint8_t *scratch;
    struct collector *collector; /* if the writer has one */
    bool uses_outbox;
    bool is_finishing;   /* its last chunks meet in the outbox, and take one append */
    char path[PATH_MAX]; /* empty for a spool in private memory */
};

static inline uint64_t meter_sum(const struct spool_header *header, size_t meter)
{
    uint64_t sum = 0;
    for (size_t shard = 0; shard < METER_SHARDS; shard++)
        sum += header->meters[shard][meter];
    return sum;
}

static inline uint32_t whole_pages(size_t size)
{
    size_t page = (size_t)getpagesize();
    return (uint32_t)((size + page - 1) / page * page);
}

/* An owner's spool has the collector's page there instead. */
static inline uint32_t outbox_offset(void)
{
    return whole_pages(sizeof(struct spool_header));
}
