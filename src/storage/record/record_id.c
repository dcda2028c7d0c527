#include "storage/record/record_id.h"

#include <endian.h>
#include <string.h>

static inline void stir(uint64_t state[3], unsigned first, unsigned second, unsigned third)
{
    state[0] = (state[0] - state[1] - state[2]) ^ state[2] >> first;
    state[1] = (state[1] - state[2] - state[0]) ^ state[0] << second;
    state[2] = (state[2] - state[0] - state[1]) ^ state[1] >> third;
}

static inline void absorb(uint64_t state[3], const uint64_t words[3])
{
    for (size_t i = 0; i < 3; i++)
        state[i] += words[i];
    stir(state, 43, 9, 8);
    stir(state, 38, 23, 5);
    stir(state, 35, 49, 11);
    stir(state, 12, 18, 22);
}

static void load(uint64_t words[3], const uint8_t *bytes, size_t size)
{
    memset(words, 0, 3 * sizeof *words);
    memcpy(words, bytes, size);
    for (size_t i = 0; i < 3; i++)
        words[i] = le64toh(words[i]);
}

uint64_t record_id_of(const void *name, size_t size)
{
    uint64_t state[3] = {0, 0, 0x9e3779b97f4a7c13}, words[3];
    const uint8_t *bytes = name;
    size_t left = size;
    for (; left >= sizeof words; left -= sizeof words, bytes += sizeof words) {
        load(words, bytes, sizeof words);
        absorb(state, words);
    }
    load(words, bytes, left);
    words[2] = (words[2] << 8) + size;
    absorb(state, words);
    return state[2];
}
