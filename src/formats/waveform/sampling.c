/* Each channel is sampled as it was just before its own clock rises. A trace has one count of
 * cycles, so with several clocks a cycle gathers their edges until one of them rises a second time.
 * That makes it a cycle of the quickest clock, with no edge of a slower one lost; a channel whose
 * clock did not rise in it has NO_EDGE. */
#include "formats/waveform/sampling.h"

#include "base/app/alloc.h"
#include "formats/waveform/bus_ports.h"
#include "formats/waveform/names.h"
#include "formats/waveform/values.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LONGEST_STILL_CAPTURE = 1 << 17, /* steps with no change, where there is no clock */
};

static uint64_t current_cycle(const struct sampling *work)
{
    return work->sampler.is_running ? work->sampler.cycle : 0;
}

/* Such a request begins when it is first offered, and APB's with the cycle of setup before that. */
static void note_leader(struct sampling *work, size_t index)
{
    const struct wire *wire = &work->wiring->wires[index];
    uint8_t handshake = work->samples[index].handshake;
    uint64_t *since = &work->offered_since[index], cycle = current_cycle(work);
    if (handshake & VALID) {
        *since =
            *since
                ?: 1 + (wire->bus->protocol == APB ? min_u64(work->latest_edge[wire->clock], cycle)
                                                   : cycle);
        work->beats[index].lead = cycle + 1 - *since;
    }
    *since = handshake == VALID ? *since : 0;
}

/* Returns whether all their handshakes are known. */
static bool sample_wires(struct sampling *work, size_t clock, enum moment_side side)
{
    bool are_known = true;
    for (size_t c = 0; c < work->wiring->wire_count; c++) {
        const struct wire *wire = &work->wiring->wires[c];
        if (wire->clock != clock)
            continue;
        sample_wire(work->hierarchy, wire, side, &work->samples[c], &work->beats[c]);
        are_known &= !work->samples[c].is_handshake_unknown;
        if (wire->is_answer)
            note_leader(work, c);
    }
    work->latest_edge[clock] = current_cycle(work);
    return are_known;
}

static bool differ(const struct hierarchy *hierarchy, struct tap a, struct tap b)
{
    return (level_of(hierarchy, a, BEFORE) == HIGH) != (level_of(hierarchy, b, BEFORE) == HIGH);
}

static void check_twins(struct sampling *work, uint64_t time)
{
    struct wiring *wiring = work->wiring;
    struct hierarchy *hierarchy = work->hierarchy;
    for (size_t i = wiring->lookalike_count; i-- > 0;) {
        const struct port *port = wiring->lookalikes[i].port,
                          *original = wiring->lookalikes[i].original;
        if (!differ(hierarchy, port->taps.valid, original->taps.valid) &&
            !differ(hierarchy, port->taps.ready, original->taps.ready))
            continue;
        bytes_format(
            &wiring->gaps,
            "%s was taken for a part of the channel %s, but differs from it at time %" PRIu64
            "; --channels can correct that\n",
            path_of(hierarchy, port->scope, port->name),
            path_of(hierarchy, original->scope, original->name), time);
        wiring->lookalikes[i] = wiring->lookalikes[--wiring->lookalike_count];
    }
}

static bool end_cycle(struct sampling *work, struct error *error)
{
    const struct wiring *wiring = work->wiring;
    if (work->ticked_count == 0)
        return true;
    for (size_t c = 0; work->ticked_count < wiring->clock_count && c < wiring->wire_count; c++)
        if (!work->has_ticked[wiring->wires[c].clock])
            work->samples[c] = (struct sample){.handshake = NO_EDGE};
    work->ticked_count = 0;
    memset(work->has_ticked, 0, wiring->clock_count);
    return sampler_add_cycle(&work->sampler, work->tick, work->samples, NULL, error);
}

bool sampling_end_run(struct sampling *work, enum run_ending ending, const char *message,
                      struct error *error)
{
    if (!end_cycle(work, error))
        return false;
    require_memory(!work->wiring->gaps.failed);
    work->sampler.outcome.gaps = (const char *)work->wiring->gaps.data;
    memset(work->offered_since, 0, work->wiring->wire_count * sizeof *work->offered_since);
    return sampler_end_run(&work->sampler, ending, message, error);
}

static enum level reset_level(const struct sampling *work, enum moment_side side)
{
    enum level reset = LOW;
    for (size_t i = 0; reset != HIGH && i < work->clocking->reset_count; i++)
        reset = level_of(work->hierarchy, work->clocking->resets[i], side) ?: reset;
    return reset;
}

static bool take_edge(struct sampling *work, size_t clock, uint64_t time, enum moment_side side,
                      struct error *error)
{
    enum level reset = reset_level(work, side);
    work->edges += clock == 0;
    work->has_been_reset |= reset == HIGH || work->clocking->reset_count == 0;
    if (reset != LOW ? !sampling_end_run(work, RUN_COMPLETED, "", error)
                     : work->has_ticked[clock] && !end_cycle(work, error))
        return false;
    bool are_known = sample_wires(work, clock, side);
    if (reset == HIGH)
        sampler_note_reset(&work->sampler, work->samples);
    /* Before its first reset, a design is expected to be unknown. */
    if (reset != LOW || (!are_known && !work->has_been_reset && !work->has_sampled))
        return true;
    work->has_sampled = work->has_ticked[clock] = true;
    work->tick = work->ticked_count++ == 0 || clock == 0 ? time : work->tick;
    check_twins(work, time);
    return work->ticked_count < work->wiring->clock_count || end_cycle(work, error);
}

static bool take_edges(struct sampling *work, const struct vcd_scan *scan, struct error *error)
{
    for (size_t i = 0; i < work->wiring->clock_count; i++) {
        struct tap clock = work->wiring->clocks[i]->tap;
        if (level_of(work->hierarchy, clock, BEFORE) == LOW &&
            level_of(work->hierarchy, clock, AFTER) == HIGH &&
            !take_edge(work, i, scan->time, BEFORE, error))
            return false;
    }
    return true;
}

/* With no clock, what a moment leaves holds for each step up to the next moment. */
static bool take_steps(struct sampling *work, const struct vcd_scan *scan, struct error *error)
{
    uint64_t step = work->clocking->step,
             count = scan->has_ended ? !work->text->is_flawed && !work->clocking->ends_with_mark
                                     : scan->next_time / step - scan->time / step;
    work->has_values |= scan->changed_count > 0;
    if (!scan->is_dumping || !work->has_values)
        return true;
    if (count > LONGEST_STILL_CAPTURE)
        return fail(
            error,
            "it has no clock, and nothing changes for more than the limit of %d steps after "
            "time %" PRIu64 "; see --clock",
            LONGEST_STILL_CAPTURE, scan->time);
    for (uint64_t i = 0; i < count; i++)
        if (!take_edge(work, 0, scan->time + i * step, AFTER, error))
            return false;
    return true;
}

static void watch_all(const struct sampling *work, struct vcd_scan *scan)
{
    const struct wiring *wiring = work->wiring;
    for (size_t i = 0; i < wiring->clock_count; i++)
        vcd_scan_watch(scan, wiring->clocks[i]->tap.signal);
    for (size_t i = 0; i < work->clocking->reset_count; i++)
        vcd_scan_watch(scan, work->clocking->resets[i].signal);
    for (size_t i = 0; i < wiring->wire_count; i++)
        watch_wire(scan, &wiring->wires[i]);
    for (size_t i = 0; i < wiring->lookalike_count; i++) {
        vcd_scan_watch(scan, wiring->lookalikes[i].port->taps.valid.signal);
        vcd_scan_watch(scan, wiring->lookalikes[i].port->taps.ready.signal);
    }
}

bool sampling_run(struct sampling *work, struct error *error)
{
    const struct wiring *wiring = work->wiring;
    struct vcd_scan scan;
    work->samples = xcalloc(wiring->wire_count, sizeof *work->samples);
    work->beats = xcalloc(wiring->wire_count, sizeof *work->beats);
    work->offered_since = xcalloc(wiring->wire_count, sizeof *work->offered_since);
    work->latest_edge = xcalloc(wiring->clock_count, sizeof *work->latest_edge);
    work->has_ticked = xcalloc(wiring->clock_count, sizeof *work->has_ticked);
    vcd_scan_begin(&scan, work->text, work->hierarchy);
    watch_all(work, &scan);
    bool ok = true;
    while (ok && vcd_scan_next(&scan))
        ok = (work->clocking->step ? take_steps : take_edges)(work, &scan, error) &&
             (scan.is_dumping || sampling_end_run(work, RUN_COMPLETED, "", error));
    vcd_scan_end(&scan);
    return ok;
}

void sampling_free(struct sampling *work)
{
    sampler_free(&work->sampler);
    free(work->samples);
    free(work->beats);
    free(work->offered_since);
    free(work->latest_edge);
    free(work->has_ticked);
}
