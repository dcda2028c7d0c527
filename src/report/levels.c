/* How many tokens the fullest FIFOs held, and how many requests each bus had open, over an
 * invocation. Each bin of cycles has the mean and the peak. */
#include "base/app/alloc.h"
#include "base/app/top_k.h"
#include "fabric/analysis/missing.h"
#include "fabric/flow/measure.h"
#include "fabric/read/reader.h"
#include "fabric/read/transactions.h"
#include "formats/json.h"
#include "report/fabric.h"

#include <stdlib.h>

enum {
    MOST_FIFOS = 24,
    MOST_BUSES = 24,
    BINS = 512,
    LEAST_BINS = 64,
    MOST_COLUMN_CYCLES = 300000000, /* which take about a quarter of a second to read */
};

struct level {
    uint32_t index; /* of the element or the bus */
    struct stage stage;
    double held, sums[BINS], peaks[BINS];
};

struct levels {
    const struct fabric_run *run;
    struct range cycles;
    uint64_t width; /* of a bin */
    struct top_k fifos;
    struct level *buses;
    size_t bus_count;
    struct transaction_reader transactions;
};

/* Sets what the element's tokens are counted by, as `dump nodes` has it. Gives their mean. */
static double find_stage(const struct mapped *mapped, uint32_t e, struct stage *stage)
{
    const struct flow *flow = flow_of(mapped);
    const struct element *element = &mapped->design.elements[e];
    for (uint32_t s = 0; flow && flow->occupancies[e] && s < flow->stages.count; s++)
        if (&flow->stages.items[s].occupancy == flow->occupancies[e])
            return (*stage = flow->stages.items[s]).occupancy.sum;
    *stage = (struct stage){e,
                            {element->channels[INPUTS], element->channels[OUTPUTS]},
                            {element->channel_count[INPUTS], element->channel_count[OUTPUTS]},
                            .weight = {1, 1}};
    return knows_element(mapped, e, COUNT_OCCUPANCY)
               ? (double)mapped->sum.elements[e].of[COUNT_OCCUPANCY]
               : 0;
}

static void choose_fifos(struct levels *work)
{
    const struct mapped *mapped = work->run->mapped;
    for (uint32_t e = 0; e < mapped->design.count.elements; e++) {
        struct stage stage;
        uint64_t score = whole_tokens(find_stage(mapped, e, &stage));
        if (score == 0 || !top_k_wants(&work->fifos, score))
            continue;
        struct level *level = xcalloc(1, sizeof *level);
        level->index = e;
        level->stage = stage;
        top_k_add(&work->fifos, score, level);
    }
    top_k_sort(&work->fifos);
}

static void note_level(const struct levels *work, struct level *level, uint64_t cycle, double held)
{
    if (cycle < work->cycles.start || held <= 0)
        return;
    uint64_t bin = (cycle - work->cycles.start) / work->width;
    level->sums[bin] += held;
    level->peaks[bin] = held > level->peaks[bin] ? held : level->peaks[bin];
}

static void add_fifo(const struct levels *work, struct level *level,
                     const struct cycle_block *block)
{
    const struct stage *stage = &level->stage;
    for (size_t t = 0; t < block->length; t++) {
        note_level(work, level, block->first + t, level->held);
        for (enum side side = INPUTS; side < SIDES; side++)
            for (uint32_t i = 0; i < stage->count[side]; i++)
                if (stage->channels[side][i] != NO_INDEX &&
                    block_handshakes(block, stage->channels[side][i])[t] == TRANSFER)
                    level->held += side == INPUTS ? stage->weight[side] : -stage->weight[side];
    }
}

static void ignore(const struct transaction *transaction, void *context)
{
    (void)transaction, (void)context;
}

/* What is held in a cycle depends on all those before. */
static void read_levels(struct levels *work, struct recording *recording)
{
    struct cycle_reader reader;
    struct filter filter = NO_FILTER;
    filter.last = work->cycles.end - 1;
    cycle_reader_open(&reader, recording, work->run, &filter);
    transaction_reader_open(&work->transactions, recording, work->run, ignore, NULL);
    while (cycle_reader_next_block(&reader)) {
        struct cycle_block block = block_within(&reader.block, (struct range){0, work->cycles.end});
        for (size_t i = 0; i < work->fifos.count; i++)
            add_fifo(work, work->fifos.items[i].item, &block);
        for (uint64_t cycle = block.first; work->bus_count && cycle < block.first + block.length;
             cycle++) {
            transaction_reader_advance(&work->transactions, cycle + 1);
            for (size_t b = 0; b < work->bus_count; b++)
                note_level(work, &work->buses[b], cycle,
                           (double)work->transactions.buses[b].open_count);
        }
    }
    transaction_reader_close(&work->transactions);
    cycle_reader_close(&reader);
}

static void write_level(const struct levels *work, const struct level *level, uint32_t index)
{
    uint64_t count = range_size(work->cycles), bins = (count + work->width - 1) / work->width;
    json_begin_object(NULL);
    json_count("index", index);
    json_begin_array("peaks");
    for (size_t i = 0; i < bins; i++)
        json_count(NULL, whole_tokens(level->peaks[i]));
    json_end_array();
    json_begin_array("hundredths"); /* of the means */
    for (size_t i = 0; i < bins; i++)
        json_count(NULL, u64_of(0.5 + 100 * level->sums[i] /
                                          (double)min_u64(work->width, count - i * work->width)));
    json_end_array();
    json_end_object();
}

void levels_write(const struct fabric_survey *survey, const struct fabric_run *run,
                  const struct filter *filter, size_t share)
{
    const struct design *design = &run->mapped->design;
    uint64_t most =
        MOST_COLUMN_CYCLES / share / (design->count.channels + design->count.elements + 1);
    uint64_t bins = max_u64(BINS / share, LEAST_BINS);
    /* Whoever asks for a window will wait for it. */
    uint64_t end =
        min_u64(filter->last < UINT64_MAX ? filter->last + 1 : filter->first + most, run->cycles);
    struct levels work = {run, {filter->first, end}, .fifos = {MOST_FIFOS, .free_item = free}};
    if (!filter_keeps_all(&run->start.filter) || filter->first >= end)
        return;
    work.width = (range_size(work.cycles) + bins - 1) / bins;
    work.bus_count = min_u64(design->bus_count, MOST_BUSES);
    work.buses = xcalloc(work.bus_count, sizeof *work.buses);
    choose_fifos(&work);
    if (work.fifos.count + work.bus_count > 0)
        read_levels(&work, survey->recording);

    json_begin_object("levels");
    json_counts("range", (uint64_t[]){work.cycles.start, work.cycles.end}, 2);
    json_count("width", work.width);
    json_count("fifo_count", work.fifos.offered);
    json_begin_array("fifos");
    for (size_t i = 0; i < work.fifos.count; i++) {
        const struct level *level = work.fifos.items[i].item;
        write_level(&work, level, level->index);
    }
    json_end_array();
    json_begin_array("buses");
    for (uint32_t b = 0; b < work.bus_count; b++)
        write_level(&work, &work.buses[b], b);
    json_end_array();
    json_end_object();
    top_k_free(&work.fifos);
    free(work.buses);
}
