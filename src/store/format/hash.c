#include "store/format/hash.h"

#include "arch/arch.h"
#include "base/os/clock.h"
#include "base/os/rawio.h"

#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef __clang_analyzer__ /* which would examine the library's code rather than ours */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

enum {
    SHORTEST_FOR_VECTORS = 1024,
};

static bool should_use_vectors(size_t size)
{
#ifdef HAVE_AVX2
    return size >= SHORTEST_FOR_VECTORS && has_wide_vectors();
#else
    return (void)size, false;
#endif
}

uint64_t checksum_of(const void *data, size_t size)
{
    return should_use_vectors(size) ? vector_checksum_of(data, size) : XXH3_64bits(data, size);
}

struct hash hash_of(const void *data, size_t size)
{
    if (should_use_vectors(size))
        return vector_hash_of(data, size);
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (struct hash){hash.low64, hash.high64};
}

struct running_checksum *checksum_begin(void)
{
    XXH3_state_t *state = XXH3_createState();
    if (state)
        XXH3_64bits_reset(state);
    return (struct running_checksum *)state;
}

void checksum_add(struct running_checksum *running, const void *data, size_t size)
{
    XXH3_64bits_update((XXH3_state_t *)running, data, size);
}

uint64_t checksum_end(struct running_checksum *running)
{
    uint64_t checksum = XXH3_64bits_digest((XXH3_state_t *)running);
    XXH3_freeState((XXH3_state_t *)running);
    return checksum;
}

uint64_t random_id(void)
{
    /* The time and process still tell streams apart where a sandbox forbids getrandom. */
    uint64_t seed[] = {0, moment_now().date, clock_now(), (uint64_t)getpid()};
    KERNEL(getrandom, (uintptr_t)seed, sizeof seed[0], GRND_NONBLOCK);
    return checksum_of(seed, sizeof seed) | 1;
}
