#include "store/format/blob.h"

#include "base/range.h"

enum {
    SAMPLES = 8,
    SMALLEST_FILTERED = 1024,
};

static uint32_t word_at(const uint8_t *bytes, size_t index)
{
    uint32_t word;
    memcpy(&word, bytes + index * sizeof word, sizeof word);
    return word;
}

/* Indexes, addresses and ramps hardly compress as they are, and vanish as differences. */
static bool counts_steadily(const uint8_t *bytes, size_t words)
{
    unsigned steady = 0;
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t at = words / SAMPLES * i + i;
        uint32_t step = word_at(bytes, at + 1) - word_at(bytes, at);
        steady += step != 0 && word_at(bytes, at + 2) - word_at(bytes, at + 1) == step;
    }
    return steady > SAMPLES / 2;
}

struct hash block_seal(uint64_t *fields, size_t size)
{
    uint32_t *words = (uint32_t *)(fields + BLOCK_WIDTH);
    struct hash hash = hash_of(words, size);
    size_t count = size / sizeof *words;
    fields[0] = hash.low;
    fields[1] = hash.high;
    fields[2] = size >= SMALLEST_FILTERED && counts_steadily((uint8_t *)words, count);
    for (size_t i = fields[2] ? count - 1 : 0; i > 0; i--)
        words[i] -= words[i - 1];
    return hash;
}

void block_add_up(uint8_t *bytes, size_t size)
{
    uint32_t sum = 0;
    for (size_t i = 0; i < size / sizeof sum; i++) {
        sum += word_at(bytes, i);
        memcpy(bytes + i * sizeof sum, &sum, sizeof sum);
    }
}

static bool is_all_zeros(const uint8_t *data, size_t size)
{
    return data[0] == 0 && memcmp(data, data + 1, size - 1) == 0;
}

uint64_t block_digest(const uint8_t *data, size_t size)
{
    return is_all_zeros(data, size) ? 0 : hash_of(data, size).low ?: 1;
}

void blob_digests(struct cursor reference, size_t count, uint64_t *digests)
{
    for (size_t i = 0; i < count; i++) {
        bool is_hashed = cursor_uint(&reference, 1) == BLOCK_HASHED;
        digests[i] = is_hashed ? cursor_uint(&reference, 8) ?: 1 : 0;
        cursor_take(&reference, is_hashed ? 8 : 0);
    }
}

uint8_t *blob_refer(const uint8_t *data, size_t size, uint8_t *out, block_keeper *keep,
                    void *context)
{
    for (size_t done = 0; done < size; done += BLOCK_SIZE) {
        const uint8_t *block = data + done;
        size_t block_size = min_u64(size - done, BLOCK_SIZE);
        if (is_all_zeros(block, block_size)) {
            *out++ = BLOCK_ZEROS;
        } else if (block_size <= BLOCK_INLINE_SIZE) {
            *out++ = BLOCK_INLINE;
            out = mempcpy(out, block, block_size);
        } else {
            struct hash hash = hash_of(block, block_size);
            if (keep && !keep(context, block, block_size, &hash))
                return NULL;
            *out++ = BLOCK_HASHED;
            out = put_uint(put_uint(out, hash.low, 8), hash.high, 8);
        }
    }
    return out;
}
