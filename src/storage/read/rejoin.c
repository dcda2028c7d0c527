#include "storage/read/rejoin.h"

#include "base/app/alloc.h"
#include "storage/record/tally.h"

#include <stdlib.h>

struct stretch {
    uintptr_t identity;
    uint64_t start;
    uint32_t number;
    uint8_t api, first_way, last_way;
};

void rejoin_add(struct rejoining *work, const void *identity, uint32_t number, uint8_t api,
                struct cursor packed)
{
    struct tally tally;
    if (!tally_unpack(&tally, packed))
        return;
    const uint64_t *calls = tally.fields + TALLY_CALLS, *starts = tally.fields + TALLY_FIRST_START,
                   *ends = tally.fields + TALLY_LAST_END;
    if (!calls[OP_READ] && !calls[OP_WRITE])
        return;
    uint8_t first = calls[OP_WRITE] && (!calls[OP_READ] || starts[OP_WRITE] < starts[OP_READ]),
            last = calls[OP_WRITE] && (!calls[OP_READ] || ends[OP_WRITE] > ends[OP_READ]);
    *APPEND(work->stretches, work->count) =
        (struct stretch){(uintptr_t)identity, starts[first], number, api, first, last};
}

static int compare_stretches(const void *left, const void *right)
{
    const struct stretch *a = left, *b = right;
    return a->identity != b->identity ? (a->identity > b->identity) - (a->identity < b->identity)
           : a->api != b->api         ? a->api - b->api
                                      : (a->start > b->start) - (a->start < b->start);
}

void rejoin_end(struct rejoining *work,
                void (*take)(void *context, uint32_t file, uint8_t api, struct cursor packed),
                void *context)
{
    struct rejoining all = *work;
    *work = (struct rejoining){0};
    if (all.count == 0)
        return;
    uint8_t packed[TALLY_PACKED_BOUND];
    const uint8_t *end = tally_pack(&(struct tally){.fields[TALLY_SWITCHES] = 1}, false, packed);
    qsort(all.stretches, all.count, sizeof *all.stretches, compare_stretches);
    for (const struct stretch *next = all.stretches + 1; next < all.stretches + all.count; next++)
        if (next->identity == next[-1].identity && next->api == next[-1].api &&
            next->number != next[-1].number && next->first_way != next[-1].last_way)
            take(context, next->number, next->api, cursor_over(packed, (size_t)(end - packed)));
    free(all.stretches);
}
