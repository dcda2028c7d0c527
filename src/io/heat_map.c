#include "io/heat_map.h"

#include "base/clock.h"

void heat_map_add(struct io_job *job, struct job_file *file, int64_t rank, struct heat *heat)
{
    heat_cover(heat, job->end_date - job->start_date);
    union counter_value values[HEAT_MAP_BINS + DIRECTIONS * HEAT_BINS] = {
        [HEAT_MAP_WIDTH] = {.real = (double)heat_width(heat) / NS_PER_SECOND},
        [HEAT_MAP_BIN_COUNT] = {heat->used}};
    for (size_t bin = 0; bin < heat->used; bin++) {
        values[HEAT_MAP_BINS + bin].id = heat->bins[bin][OP_WRITE];
        values[HEAT_MAP_BINS + heat->used + bin].id = heat->bins[bin][OP_READ];
    }
    io_job_add_record(job, MODULE_HEATMAP, file, rank, values,
                      HEAT_MAP_BINS + DIRECTIONS * heat->used);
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
