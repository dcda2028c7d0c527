/* Every step is a whole run on the user's data. The first has FIFOs that never fill, and gives the
 * cycles to meet. Then all are lowered together, so that no one FIFO is left to hold what could be
 * spread. Then they are lowered in groups, since most need only 1 or 2, and last one by one. */
#include "sim/run/size_fifos.h"

#include "base/app/alloc.h"
#include "base/app/progress.h"
#include "sim/run/deadlock.h"

#include <stdlib.h>

struct searching {
    struct fifo_sizing *sizing;
    struct element *fifos; /* they are consecutive in the design */
    uint32_t count;
    uint32_t *depths; /* the least so far that meet the goal */
    uint64_t goal;    /* in cycles, after the configuration */
    struct cycle_block block;
    bool has_failed;
    struct error *error;
};

/* A place can be filled only in the cycle after it was emptied, so it takes one more than the peak
 * to be never full. */
static void note_peaks(const struct searching *work, const struct machine *machine)
{
    for (uint32_t i = 0; i < work->count; i++) {
        const struct queue *queue = &machine->queues[work->fifos[i].channels[OUTPUTS][0]];
        work->depths[i] = (uint32_t)max_u64(
            work->depths[i], min_u64(queue->given - queue->taken + 1, queue->capacity));
    }
}

/* The cycles that it takes with the design's depths; 0 unless it completes within `limit`. */
static uint64_t run(struct searching *work, uint64_t limit, bool notes_peaks)
{
    const struct simulation *simulation = work->sizing->simulation;
    struct invocation *invocation = simulation->invocation;
    struct machine machine = {simulation->kernel, .invocation = invocation,
                              .slide = simulation->slide};
    struct run_outcome outcome = NO_OUTCOME;
    struct error why;
    enum progress progress =
        !work->has_failed && machine_build(&machine, simulation->mapping, &work->block, &why)
            ? MOVING
            : FAULTY;
    while (progress == MOVING && machine.cycle < limit) {
        progress = machine_step(&machine, 0, &why);
        if (notes_peaks)
            note_peaks(work, &machine);
    }
    if (progress == STILL)
        diagnose_deadlock(&machine, &outcome, &why);
    allocations_free(&machine.allocations);
    work->has_failed = work->has_failed || !work->sizing->rewind(invocation, work->error);
    return outcome.ending == RUN_COMPLETED ? machine.cycle : 0;
}

/* Gives the design the depths, with none above `most` in the range. Returns their sum. */
static uint64_t apply(const struct searching *work, struct range range, uint32_t most)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < work->count; i++) {
        bool is_capped = i >= range.start && i < range.end && work->depths[i] > most;
        set_fifo_depth(&work->sizing->mapping->design, &work->fifos[i],
                       is_capped ? most : work->depths[i]);
        sum += work->fifos[i].depth;
    }
    return sum;
}

/* Keeps the limit if that loses no cycle. */
static bool try_limit(struct searching *work, struct range range, uint32_t most)
{
    uint64_t before = apply(work, range, UINT32_MAX);
    if (apply(work, range, most) == before)
        return true;
    uint64_t cycles = run(work, work->goal, false);
    for (uint32_t i = 0; cycles && i < work->count; i++)
        work->depths[i] = work->fifos[i].depth;
    work->goal = cycles ?: work->goal;
    return cycles;
}

static void find_limit(struct searching *work, struct range range, uint32_t too_low,
                       uint32_t enough)
{
    while (too_low + 1 < enough) {
        uint32_t middle = (uint32_t)min_u64((too_low + enough) / 2, 2 * too_low + 2);
        *(try_limit(work, range, middle) ? &enough : &too_low) = middle;
    }
}

static void lower_groups(struct searching *work, struct range range, uint32_t most)
{
    uint64_t middle = (range.start + range.end) / 2;
    if (try_limit(work, range, most) || range_size(range) == 1)
        return;
    lower_groups(work, (struct range){range.start, middle}, most);
    lower_groups(work, (struct range){middle, range.end}, most);
}

/* With jitter, a lower depth may even gain a cycle. So this goes round until none can be lowered.
 */
static void lower_each(struct searching *work)
{
    for (uint32_t i = 0, settled = 0; settled < work->count; i = (i + 1) % work->count) {
        struct range one = {i, i + 1};
        progress_show("sizing FIFOs", settled++, work->count);
        if (work->depths[i] > 1 && try_limit(work, one, work->depths[i] - 1)) {
            find_limit(work, one, 0, work->depths[i]);
            settled = 0;
        }
    }
}

static void search(struct searching *work)
{
    struct fifo_sizing *sizing = work->sizing;
    const struct simulation *simulation = sizing->simulation;
    struct design *design = &sizing->mapping->design;
    struct range all = {0, work->count};
    uint32_t *given = xcalloc(work->count + 1, sizeof *given);
    sizing->cycles_before = run(work, simulation->cycle_limit, false);
    /* Only a loop whose length depends on the data makes more tokens than the count. */
    uint64_t endless = kernel_count_role(simulation->kernel, ROLE_INIT)
                           ? DEEPEST_FIFO
                           : min_u64(simulation->invocation->count + 1, DEEPEST_FIFO);
    for (uint32_t i = 0; i < work->count; i++) {
        sizing->places_before += given[i] = work->fifos[i].depth;
        set_fifo_depth(design, &work->fifos[i], (uint32_t)endless);
    }
    work->goal = run(work, simulation->cycle_limit, true);
    if (!work->goal || (sizing->cycles_before && sizing->cycles_before <= work->goal)) {
        memcpy(work->depths, given, work->count * sizeof *given);
        work->goal = sizing->cycles_before;
    }
    sizing->is_found = work->goal;
    if (sizing->is_found) {
        find_limit(work, all, 0, DEEPEST_FIFO);
        lower_groups(work, all, HOP_CAPACITY);
        lower_each(work);
    }
    sizing->places = apply(work, all, UINT32_MAX);
    free(given);
}

bool size_fifos(struct fifo_sizing *sizing, struct error *error)
{
    const struct design *design = &sizing->mapping->design;
    struct searching work = {sizing, .error = error};
    for (uint32_t e = design->count.elements; e-- > 0;) {
        if (design->elements[e].kind == ELEMENT_FIFO) {
            work.fifos = &design->elements[e];
            work.count++;
        }
    }
    work.depths = xcalloc(work.count + 1, sizeof *work.depths);
    work.block = (struct cycle_block){
        design, .capacity = 1,
        .columns = xcalloc(design->count.channels + design->count.elements + 1, 1)};
    search(&work);
    free(work.depths);
    free(work.block.columns);
    return !work.has_failed;
}
