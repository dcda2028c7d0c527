/* An io_uring's requests that have yet to complete, by their tags. Several may have one tag. */
#pragma once

#include "storage/record/op.h"

struct uring_request {
    uint64_t tag;
    struct op op;
    void *file, *other; /* held; NULL in one that is no storage call */
    uint64_t other_offset;
    uint32_t slot; /* 1 + the registered file that it opens */
    uint32_t next;
    uint8_t code;
    bool is_used, skips_success;
};

struct uring_requests {
    uint32_t capacity, touched, first_free; /* the last is 1 + a position, as all links are */
    uint32_t *buckets;
    struct uring_request items[];
};

/* NULL for lack of memory. */
struct uring_requests *uring_requests_make(uint32_t most);
void uring_requests_free(struct uring_requests *requests);

bool uring_requests_add(struct uring_requests *requests, const struct uring_request *request);
/* The likeliest to have this result, or NULL. `is_sure` is false if another could have. */
struct uring_request *uring_requests_find(struct uring_requests *requests, uint64_t tag,
                                          int32_t result, bool *is_sure);
void uring_requests_remove(struct uring_requests *requests, struct uring_request *request);
