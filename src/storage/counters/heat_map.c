#include "storage/counters/heat_map.h"

#include "base/app/alloc.h"
#include "base/os/clock.h"

static size_t spell_out(const struct io_job *job, struct heat *heat,
                        union counter_value values[HEAT_MAP_MOST_WORDS])
{
    heat_cover(heat, job->end_date - job->start_date);
    memset(values, 0, HEAT_MAP_BINS * sizeof *values);
    values[HEAT_MAP_WIDTH].real = (double)heat_width(heat) / NS_PER_SECOND;
    values[HEAT_MAP_BIN_COUNT].id = heat->used;
    for (size_t bin = 0; bin < heat->used; bin++) {
        values[HEAT_MAP_BINS + bin].id = heat->bins[bin][OP_WRITE];
        values[HEAT_MAP_BINS + heat->used + bin].id = heat->bins[bin][OP_READ];
    }
    return HEAT_MAP_BINS + DIRECTIONS * heat->used;
}

void heat_map_add(struct io_job *job, struct job_file *file, int64_t rank, struct heat *heat)
{
    union counter_value values[HEAT_MAP_MOST_WORDS];
    io_job_add_record(job, MODULE_HEATMAP, file, rank, values, spell_out(job, heat, values));
}

void heat_map_add_packed(struct io_job *job, struct job_file *file, int64_t rank,
                         const struct heat *heat)
{
    uint8_t packed[HEAT_PACKED_BOUND];
    size_t size = (size_t)(heat_pack(heat, packed) - packed);
    struct entries *entries = &job->entries[MODULE_HEATMAP];
    entries->are_packed_heat = true;
    *APPEND(entries->items, entries->count) = (struct entry){
        file, pool_copy(&job->pool, packed, size), .size = (uint32_t)size, .rank = (int32_t)rank};
}

size_t heat_map_unpack(const struct io_job *job, const struct entry *entry,
                       union counter_value values[HEAT_MAP_MOST_WORDS])
{
    struct heat heat;
    heat_unpack(&heat, cursor_over(entry->data, entry->size));
    return spell_out(job, &heat, values);
}

void heat_map_fold(struct heat *heat, const struct record *record, uint64_t shift)
{
    const union counter_value *values = record->values;
    for (int64_t bin = 0; bin < values[HEAT_MAP_BIN_COUNT].integer; bin++) {
        /* The last bin reaches past the end of the job, which must not widen the others. */
        uint64_t place =
            (shift + nanoseconds_in(((double)bin + 0.5) * values[HEAT_MAP_WIDTH].real)) /
            heat_width(heat);
        for (unsigned way = 0; way < DIRECTIONS; way++)
            heat->bins[place < heat->used ? place : heat->used - 1][way] +=
                heat_map_bins(values, way)[bin].id;
    }
}

const struct module *heat_map_module(const char *name, size_t length)
{
    size_t start = strlen(HEAT_MAP_PREFIX);
    if (length <= start || memcmp(name, HEAT_MAP_PREFIX, start) != 0)
        return NULL;
    for (const struct module *module = NULL; (module = module_after(module));)
        if (strlen(module_trace_name(module)) == length - start &&
            memcmp(name + start, module_trace_name(module), length - start) == 0)
            return module;
    return NULL;
}
