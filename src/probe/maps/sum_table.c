#include "probe/maps/sum_table.h"

#include "probe/core/core.h"
#include "store/format/hash.h"

enum {
    LANE_SIZE = 64 << 10, /* which cannot hold as many rows as there are slots */
};

static void forget_drained_rows(struct sum_table *table)
{
    uint32_t sequence = (uint32_t)(table->lane->state >> 32);
    if (table->sequence != sequence)
        memset(table->slots, 0, sizeof table->slots);
    table->sequence = sequence;
}

static bool has_lane(struct sum_table *table, const struct sum_layout *layout, struct spool *spool)
{
    struct error ignored;
    if (table->epoch == probe_epoch())
        return table->lane;
    if (table->lane)
        memset(table, 0, sizeof *table);
    table->lane = spool_add_lane(spool, layout->chunk_kind, layout->width, LANE_SIZE, &ignored);
    table->epoch = table->lane ? probe_epoch() : 0;
    return table->lane;
}

static struct staged_row *row_in(const struct sum_table *table, uint16_t slot)
{
    return (struct staged_row *)(table->lane->rows + slot - 1);
}

static uint16_t *slot_for(struct sum_table *table, const struct sum_layout *layout,
                          const uint64_t fields[], struct cursor tail, enum tail_use use)
{
    size_t key_size = layout->key_width * sizeof *fields;
    size_t compared = use == TAIL_IS_KEY ? tail.left : 0;
    forget_drained_rows(table);
    for (uint64_t i =
             checksum_of(fields, key_size) + (compared ? checksum_of(tail.at, compared) : 0);
         ; i++) {
        uint16_t *slot = &table->slots[i % SUM_TABLE_SLOTS];
        const struct staged_row *row = *slot ? row_in(table, *slot) : NULL;
        if (!row || (row->tail_size == tail.left && memcmp(row->fields, fields, key_size) == 0 &&
                     (!compared || memcmp(row->fields + layout->width, tail.at, compared) == 0)))
            return slot;
    }
}

static bool add_row(struct sum_table *table, const struct sum_layout *layout, struct spool *spool,
                    const uint64_t fields[], struct cursor tail, enum tail_use use)
{
    struct error ignored;
    struct staged_row *row = spool_reserve(spool, table->lane, tail.left, &ignored);
    if (!row)
        return false;
    void *end = mempcpy(row->fields, fields, layout->width * sizeof *fields);
    if (tail.left)
        memcpy(end, tail.at, tail.left);
    *slot_for(table, layout, fields, tail, use) = 1 + ((uint64_t *)row - table->lane->rows);
    lane_commit(table->lane, tail.left);
    return true;
}

void sum_table_add(struct sum_table *table, const struct sum_layout *layout, struct spool *spool,
                   const uint64_t fields[], struct cursor tail, enum tail_use use)
{
    if (!probe_epoch())
        return;
    bool is_ready = has_lane(table, layout, spool);
    uint16_t slot = is_ready ? *slot_for(table, layout, fields, tail, use) : 0;
    if (!slot) {
        if (!is_ready || !add_row(table, layout, spool, fields, tail, use))
            probe_gap("there was no room for some of the sums by call site or by dataset");
        return;
    }
    struct staged_row *row = row_in(table, slot);
    for (size_t i = layout->key_width; i < layout->width; i++)
        row->fields[i] += fields[i];
    if (use == TAIL_IS_LATEST && tail.left)
        memcpy(row->fields + layout->width, tail.at, tail.left);
}
