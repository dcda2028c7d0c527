/* XXH3 once more, compiled for AVX2, which makes it several times as fast on long input. */
#include "store/format/hash.h"

#ifndef __clang_analyzer__ /* which would examine the library's code rather than ours */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t vector_checksum_of(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

struct hash vector_hash_of(const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (struct hash){hash.low64, hash.high64};
}
