#include "store/hash.h"

#include "base/clock.h"

#include <sys/random.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef __clang_analyzer__ /* which would examine the library's code rather than ours */
#define XXH_INLINE_ALL
#endif
#include <xxhash.h>

uint64_t checksum_of(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

struct hash hash_of(const void *data, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(data, size);
    return (struct hash){hash.low64, hash.high64};
}

uint64_t random_id(void)
{
    /* The time and process still tell streams apart where a sandbox forbids getrandom. */
    uint64_t seed[] = {0, clock_read(CLOCK_REALTIME), clock_now(), (uint64_t)getpid()};
    syscall(SYS_getrandom, seed, sizeof seed[0], GRND_NONBLOCK);
    return checksum_of(seed, sizeof seed) | 1;
}
