/* XXH3: 64 bits for checksums, 128 for the names of blocks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct hash {
    uint64_t low, high;
};

uint64_t checksum_of(const void *data, size_t size);
struct hash hash_of(const void *data, size_t size);

/* A checksum of data that comes in pieces. NULL for lack of memory; the end frees it. */
struct running_checksum *checksum_begin(void);
void checksum_add(struct running_checksum *running, const void *data, size_t size);
uint64_t checksum_end(struct running_checksum *running);

static inline bool hash_equals(struct hash a, struct hash b)
{
    return a.low == b.low && a.high == b.high;
}

/* A non-zero id that no other stream is likely to have. */
uint64_t random_id(void);

/* For hash.c, from hash_vector.c. */
uint64_t vector_checksum_of(const void *data, size_t size);
struct hash vector_hash_of(const void *data, size_t size);
