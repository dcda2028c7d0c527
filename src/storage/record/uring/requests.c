#include "storage/record/uring/requests.h"

#include "base/os/rawio.h"

enum {
    FEWEST = 256,
    MOST_RIVALS = 64,
};

static size_t size_for(uint32_t capacity)
{
    return sizeof(struct uring_requests) +
           capacity * (sizeof(struct uring_request) + sizeof(uint32_t));
}

struct uring_requests *uring_requests_make(uint32_t most)
{
    uint32_t capacity = FEWEST;
    while (capacity < most)
        capacity *= 2;
    struct uring_requests *requests = raw_map(-1, 0, size_for(capacity));
    if (requests)
        *requests =
            (struct uring_requests){capacity, .buckets = (uint32_t *)(requests->items + capacity)};
    return requests;
}

void uring_requests_free(struct uring_requests *requests)
{
    if (requests)
        raw_unmap(requests, size_for(requests->capacity));
}

static uint32_t *bucket_of(struct uring_requests *requests, uint64_t tag)
{
    return &requests->buckets[(tag * 0x9e3779b97f4a7c15 >> 32) & (requests->capacity - 1)];
}

bool uring_requests_add(struct uring_requests *requests, const struct uring_request *request)
{
    uint32_t position = requests->first_free, *link = bucket_of(requests, request->tag);
    if (!position && requests->touched == requests->capacity)
        return false;
    position = position ?: ++requests->touched;
    struct uring_request *added = &requests->items[position - 1];
    requests->first_free = added->next;
    *added = *request;
    added->is_used = true;
    added->next = 0;
    while (*link)
        link = &requests->items[*link - 1].next;
    *link = position;
    return true;
}

/* A length of 0 is that of a vector, and so not known. */
static int likelihood(const struct uring_request *request, int32_t result)
{
    bool moves_bytes = request->file && request->op.kind < DIRECTIONS;
    uint64_t length = request->op.length;
    if (result < 0)
        return 1;
    if (!moves_bytes)
        return request->skips_success ? 0 : result == 0 ? 3 : 1;
    return length == (uint64_t)result             ? (request->skips_success ? 0 : 3)
           : !length || length > (uint64_t)result ? 2
                                                  : 0;
}

/* Rivals that would all have the same result differ only in when they end. */
struct uring_request *uring_requests_find(struct uring_requests *requests, uint64_t tag,
                                          int32_t result, bool *is_sure)
{
    struct uring_request *best = NULL;
    size_t count = 0;
    for (uint32_t at = *bucket_of(requests, tag); at && count < MOST_RIVALS;
         at = requests->items[at - 1].next) {
        struct uring_request *request = &requests->items[at - 1];
        if (request->tag != tag)
            continue;
        count++;
        best = !best || likelihood(request, result) > likelihood(best, result) ? request : best;
    }
    *is_sure = count == 1 || (best && likelihood(best, result) == 3);
    return best;
}

void uring_requests_remove(struct uring_requests *requests, struct uring_request *request)
{
    uint32_t position = (uint32_t)(request - requests->items) + 1,
             *link = bucket_of(requests, request->tag);
    while (*link != position)
        link = &requests->items[*link - 1].next;
    *link = request->next;
    *request = (struct uring_request){.next = requests->first_free};
    requests->first_free = position;
}
