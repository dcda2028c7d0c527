#include "storage/record/frequent.h"

#include "base/range.h"

enum {
    SEARCHED_DIRECTLY = 8,
};

static uint8_t *slot_for(struct frequent *frequent, uint64_t value)
{
    uint8_t slot = value * 0x9e3779b97f4a7c15 >> 56;
    while (frequent->slots[slot] && frequent->items[frequent->slots[slot] - 1].value != value)
        slot++;
    return &frequent->slots[slot];
}

static void index_items(struct frequent *frequent)
{
    memset(frequent->slots, 0, sizeof frequent->slots);
    for (uint32_t i = 0; i < frequent->size; i++)
        *slot_for(frequent, frequent->items[i].value) = i + 1;
}

static uint32_t count_above(const struct frequent *frequent, uint64_t weight)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < frequent->size; i++)
        count += frequent->items[i].count + frequent->items[i].doubt > weight;
    return count;
}

/* Raises the floor just so far that at most half of the values may have come more often. */
static void forget_rarer_half(struct frequent *frequent)
{
    uint64_t low = frequent->floor, step = 1;
    for (; step && count_above(frequent, low + step) > FREQUENT_CAPACITY / 2; step *= 2)
        low += step;
    while ((step /= 2) > 0)
        low += count_above(frequent, low + step) > FREQUENT_CAPACITY / 2 ? step : 0;
    frequent->floor = low + 1;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < frequent->size && kept < FREQUENT_CAPACITY / 2; i++) {
        frequent->items[kept] = frequent->items[i];
        kept += frequent->items[i].count + frequent->items[i].doubt > frequent->floor;
    }
    frequent->size = kept;
    index_items(frequent);
}

static struct frequency *take_in(struct frequent *frequent, uint64_t value)
{
    if (frequent->size == FREQUENT_CAPACITY)
        forget_rarer_half(frequent);
    frequent->latest = frequent->size++;
    frequent->items[frequent->latest] = (struct frequency){value, 0, frequent->floor};
    if (frequent->size == SEARCHED_DIRECTLY)
        index_items(frequent);
    else if (frequent->size > SEARCHED_DIRECTLY)
        *slot_for(frequent, value) = frequent->size;
    return &frequent->items[frequent->latest];
}

static struct frequency *item_for(struct frequent *frequent, uint64_t value)
{
    uint32_t found = frequent->size >= SEARCHED_DIRECTLY ? *slot_for(frequent, value) : 0;
    for (uint32_t i = 0; frequent->size < SEARCHED_DIRECTLY && i < frequent->size; i++)
        found = frequent->items[i].value == value ? i + 1 : found;
    if (!found)
        return take_in(frequent, value);
    frequent->latest = found - 1;
    return &frequent->items[found - 1];
}

void frequent_add_other(struct frequent *frequent, uint64_t value, uint64_t count)
{
    item_for(frequent, value)->count += count;
}

static bool ranks_above(const struct frequency *a, const struct frequency *b)
{
    return a->count != b->count ? a->count > b->count : a->value > b->value;
}

void frequent_top(const struct frequent *frequent, struct frequency top[], size_t count)
{
    memset(top, 0, count * sizeof *top);
    for (uint32_t i = 0; i < frequent->size; i++) {
        struct frequency carried = frequent->items[i];
        for (size_t k = 0; k < count; k++) {
            if (ranks_above(&carried, &top[k])) {
                struct frequency displaced = top[k];
                top[k] = carried;
                carried = displaced;
            }
        }
    }
}

uint8_t *frequent_pack(const struct frequent *frequent, uint8_t *out)
{
    out = put_varint(out, 2 * frequent->size + (frequent->floor > 0));
    if (frequent->floor)
        out = put_varint(out, frequent->floor);
    for (uint32_t i = 0; i < frequent->size; i++) {
        out = put_varint(put_varint(out, frequent->items[i].value), frequent->items[i].count);
        if (frequent->floor)
            out = put_varint(out, frequent->items[i].doubt);
    }
    return out;
}

void frequent_unpack(struct frequent *frequent, struct cursor *packed)
{
    uint64_t head = cursor_varint(packed), floor = head & 1 ? cursor_varint(packed) : 0;
    for (uint64_t left = head / 2; left > 0 && !packed->failed; left--) {
        uint64_t value = cursor_varint(packed), count = cursor_varint(packed);
        uint64_t doubt = head & 1 ? cursor_varint(packed) : 0;
        struct frequency *item = frequent ? item_for(frequent, value) : &(struct frequency){0};
        item->count += count;
        item->doubt += doubt;
    }
    if (frequent)
        frequent->floor += floor;
}
