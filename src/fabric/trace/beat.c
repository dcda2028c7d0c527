#include "fabric/trace/beat.h"

enum {
    NUMBERS = 7,
};

void beat_encode(const struct beat *beat, uint64_t *previous_cycle, struct bytes *out)
{
    const uint64_t numbers[NUMBERS] = {4ULL * beat->channel + 2ULL * beat->is_write + beat->is_last,
                                       beat->cycle - *previous_cycle,
                                       beat->id,
                                       beat->address,
                                       beat->length,
                                       beat->bytes,
                                       beat->lead};
    uint8_t room[NUMBERS * VARINT_MAX_SIZE], *end = room;
    for (size_t i = 0; i < NUMBERS; i++)
        end = put_varint(end, numbers[i]);
    bytes_append(out, room, (size_t)(end - room));
    *previous_cycle = beat->cycle;
}

bool beat_decode(struct cursor *in, const struct design *design, uint64_t *previous_cycle,
                 struct beat *beat)
{
    uint64_t numbers[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++)
        numbers[i] = cursor_varint(in);
    *previous_cycle += numbers[1];
    *beat = (struct beat){*previous_cycle,
                          numbers[2],
                          numbers[3],
                          numbers[4],
                          numbers[5],
                          numbers[6],
                          (uint32_t)(numbers[0] / 4),
                          numbers[0] & 2,
                          numbers[0] & 1};
    in->failed |= numbers[0] / 4 >= design->count.channels;
    return !in->failed;
}
