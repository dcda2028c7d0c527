#include "storage/record/heat.h"

#include "base/range.h"

enum {
    MAX_DOUBLINGS = 29, /* 340 years */
};

static uint64_t since_origin(const struct heat *heat, uint64_t time)
{
    int64_t difference = (int64_t)(time - heat->origin);
    return difference > 0 ? (uint64_t)difference : 0;
}

static void double_width(struct heat *heat)
{
    for (size_t bin = 0; bin < HEAT_BINS; bin++)
        for (size_t way = 0; way < DIRECTIONS; way++)
            heat->bins[bin][way] =
                bin < HEAT_BINS / 2 ? heat->bins[2 * bin][way] + heat->bins[2 * bin + 1][way] : 0;
    heat->doublings++;
    heat->used = (heat->used + 1) / 2;
}

bool heat_is_blank(const struct heat *heat)
{
    uint64_t any = 0;
    for (size_t bin = 0; bin < heat->used; bin++)
        any |= heat->bins[bin][OP_READ] | heat->bins[bin][OP_WRITE];
    return !any;
}

void heat_cover(struct heat *heat, uint64_t time)
{
    while (since_origin(heat, time) / heat_width(heat) >= HEAT_BINS)
        double_width(heat);
    heat->used = max_u64(heat->used, since_origin(heat, time) / heat_width(heat) + 1);
}

/* Each bin gets what is due by its end less what was given, so that rounding loses no byte. */
static void spread(struct heat *heat, const struct op *op)
{
    uint64_t start = since_origin(heat, op->start), end = since_origin(heat, op->end), given = 0;
    for (uint64_t bin = min_u64(start, end) / heat_width(heat); given < op->length; bin++) {
        uint64_t bin_end = (bin + 1) * heat_width(heat), due = op->length;
        if (bin_end < end)
            due = (uint64_t)((unsigned __int128)op->length * (bin_end - start) / (end - start));
        heat->bins[bin][op->kind] += due - given;
        given = due;
    }
}

void heat_fold(struct heat *heat, enum io_api api, const struct op ops[], size_t count)
{
    struct range current = {0};
    uint64_t *bin = heat->bins[0];
    for (const struct op *op = ops; op < ops + count; op++) {
        if (op->api != api || !is_transfer(op))
            continue;
        if (op->start >= current.start && op->end < current.end) {
            bin[op->kind] += op->length;
            continue;
        }
        heat_cover(heat, op->end);
        spread(heat, op);
        uint64_t last = since_origin(heat, op->end) / heat_width(heat);
        current = range_at(heat->origin + last * heat_width(heat), heat_width(heat));
        bin = heat->bins[last];
    }
}

void heat_add(struct heat *heat, const struct heat *other, uint64_t shift, uint64_t end)
{
    while (heat->doublings < other->doublings)
        double_width(heat);
    for (size_t bin = 0; bin < other->used; bin++) {
        uint64_t start = other->origin + shift + bin * heat_width(other);
        uint64_t time = min_u64(since_origin(heat, start + heat_width(other) / 2),
                                max_u64(since_origin(heat, start), since_origin(heat, end)));
        heat_cover(heat, heat->origin + time);
        for (size_t way = 0; way < DIRECTIONS; way++)
            heat->bins[time / heat_width(heat)][way] += other->bins[bin][way];
    }
}

uint8_t *heat_pack(const struct heat *heat, uint8_t *out)
{
    out = put_varint(put_varint(put_varint(out, heat->origin), heat->doublings), heat->used);
    for (size_t bin = 0; bin < heat->used; bin++)
        out = put_varint(put_varint(out, heat->bins[bin][OP_READ]), heat->bins[bin][OP_WRITE]);
    return out;
}

bool heat_unpack(struct heat *heat, struct cursor packed)
{
    *heat = (struct heat){.origin = cursor_varint(&packed)};
    uint64_t doublings = cursor_varint(&packed), used = cursor_varint(&packed);
    if (doublings > MAX_DOUBLINGS || used > HEAT_BINS)
        return false;
    heat->doublings = (uint32_t)doublings;
    heat->used = (uint32_t)used;
    for (size_t bin = 0; bin < used; bin++)
        for (size_t way = 0; way < DIRECTIONS; way++)
            heat->bins[bin][way] = cursor_varint(&packed);
    return !packed.failed;
}
