/* Samples every channel as it was just before each rising edge of the clock. */
#include "base/alloc.h"
#include "base/limits.h"
#include "base/random.h"
#include "fabric/sampler.h"
#include "formats/waveform/names.h"
#include "formats/waveform/vcd_scan.h"
#include "formats/waveform/wiring.h"

#include <inttypes.h>
#include <stdlib.h>

struct importing {
    struct vcd_text text;
    struct hierarchy hierarchy;
    struct channel_map map;
    struct ports ports;
    struct clocking clocking;
    struct wiring wiring;
    struct design design;
    struct sampler sampler;
    struct sample *samples;
    bool has_been_reset, has_sampled;
    uint64_t edges;
};

static bool choose_part(struct importing *work, uint32_t *top, uint64_t *depth, struct error *error)
{
    const struct waveform_options *options = &work->map.options;
    *top = ROOT;
    *depth = UINT64_MAX;
    return (!options->scope || find_scope(&work->hierarchy, options->scope, top, error)) &&
           (!options->depth || parse_count(options->depth, depth) ||
            fail(error, "the depth is a whole number, not \"%s\"", options->depth));
}

static bool find_channels(struct importing *work, uint32_t top, struct error *error)
{
    struct hierarchy *hierarchy = &work->hierarchy;
    struct habits habits;
    if (work->map.wire_count + (work->map.discovers ? work->ports.count : 0) == 0)
        return fail(error,
                    "no handshakes were found; name them in a file for --channels. The likeliest "
                    "signals are: %s",
                    ports_suggest(hierarchy, top));
    habits_observe(&habits, &work->text, hierarchy, &work->ports);
    bool is_clocked = clocking_choose(&work->clocking, hierarchy, &habits, &work->ports,
                                      &work->map.options, error);
    if (is_clocked)
        wiring_find(&work->wiring, &(struct wiring_facts){hierarchy, &habits, &work->clocking,
                                                          &work->ports, &work->map, top});
    habits_free(&habits);
    return is_clocked &&
           (work->wiring.wire_count > 0 ||
            fail(error, "no handshake runs on %s; choose another with --clock",
                 work->clocking.clock_name)) &&
           (work->wiring.wire_count <= MOST_TRACE_PARTS ||
            fail(error,
                 "it has more than the limit of %d channels; choose some with --scope or --depth",
                 MOST_TRACE_PARTS));
}

static bool understand(struct importing *work, const struct waveform_options *options,
                       struct error *error)
{
    struct hierarchy *hierarchy = &work->hierarchy;
    uint32_t top;
    uint64_t depth;
    if (!hierarchy_read(hierarchy, &work->text, error) ||
        !channel_map_read(&work->map, hierarchy, options, error) ||
        !choose_part(work, &top, &depth, error))
        return false;
    work->ports = ports_find(hierarchy, top, depth);
    if (!find_channels(work, top, error) ||
        !wiring_build_design(&work->wiring, &work->design, error))
        return false;
    uint32_t named = top != ROOT || work->ports.count == 0
                         ? top
                         : work->ports.items[work->ports.count - 1].scope;
    while (top == ROOT && hierarchy->scopes[named].parent != ROOT)
        named = hierarchy->scopes[named].parent;
    work->design.kernel =
        path_of(hierarchy, named == ROOT && hierarchy->scope_count > 1 ? ROOT + 1 : named, "");
    work->design.settings = hold_text(&work->design.holdings, "clock=%s reset=%s%s%s",
                                      work->clocking.clock_name, work->clocking.reset_name,
                                      *hierarchy->timescale ? " tick=" : "", hierarchy->timescale);
    return true;
}

/* Up to 64 bits are the token's value. A wider token is known by its hash. */
static void sample_data(const struct hierarchy *hierarchy, const struct handshake_taps *taps,
                        struct sample *sample)
{
    uint64_t taken = 0;
    for (const struct field *field = taps->data; field < taps->data + taps->field_count; field++) {
        const uint64_t *words = words_of(&hierarchy->signals[field->signal], BEFORE);
        for (uint32_t bit = field->low, count; bit < field->low + field->width; bit += count) {
            count = (uint32_t)min_u64(64 - bit % 64, field->low + field->width - bit);
            uint64_t mask = UINT64_MAX >> (64 - count), *value = &sample->value;
            const uint64_t *pair = words + bit / 64 * 2;
            sample->is_data_unknown |= (~pair[1] >> bit % 64 & mask) != 0;
            if ((taken += count) > 64)
                *value = random_next(&(uint64_t){*value}) ^ (pair[0] >> bit % 64 & mask);
            else if (bit == field->low)
                *value =
                    (field->width < 64 ? *value << field->width : 0) | (pair[0] >> bit % 64 & mask);
            else
                *value |= (pair[0] >> bit % 64 & mask) << (bit - field->low) % 64;
        }
    }
}

/* Returns whether all the handshakes are known. */
static bool sample_channels(struct importing *work)
{
    bool are_known = true;
    for (size_t c = 0; c < work->wiring.wire_count; c++) {
        const struct handshake_taps *taps = &work->wiring.wires[c].taps;
        enum level valid = level_of(&work->hierarchy, taps->valid, BEFORE),
                   ready = level_of(&work->hierarchy, taps->ready, BEFORE);
        struct sample *sample = &work->samples[c];
        *sample = (struct sample){0,
                                  (valid == HIGH) * VALID | (ready == HIGH) * READY,
                                  taps->field_count > 0,
                                  valid == UNKNOWN || ready == UNKNOWN,
                                  false,
                                  taps->may_withdraw};
        are_known &= !sample->is_handshake_unknown;
        if (valid == HIGH && sample->has_data)
            sample_data(&work->hierarchy, taps, sample);
    }
    return are_known;
}

static bool differ(const struct hierarchy *hierarchy, struct tap a, struct tap b)
{
    return (level_of(hierarchy, a, BEFORE) == HIGH) != (level_of(hierarchy, b, BEFORE) == HIGH);
}

static void check_twins(struct importing *work, uint64_t time)
{
    struct wiring *wiring = &work->wiring;
    struct hierarchy *hierarchy = &work->hierarchy;
    for (size_t i = wiring->twin_count; i-- > 0;) {
        const struct port *port = wiring->twins[i].port, *original = wiring->twins[i].original;
        if (!differ(hierarchy, port->taps.valid, original->taps.valid) &&
            !differ(hierarchy, port->taps.ready, original->taps.ready))
            continue;
        bytes_format(
            &wiring->gaps,
            "%s was taken for a part of the channel %s, but differs from it at time %" PRIu64
            "; --channels can correct that\n",
            path_of(hierarchy, port->scope, port->name),
            path_of(hierarchy, original->scope, original->name), time);
        wiring->twins[i] = wiring->twins[--wiring->twin_count];
    }
}

static bool end_invocation(struct importing *work, enum run_ending ending, const char *message,
                           struct error *error)
{
    require_memory(!work->wiring.gaps.failed);
    work->sampler.outcome.gaps = (const char *)work->wiring.gaps.data;
    return sampler_end_run(&work->sampler, ending, message, error);
}

static bool take_edge(struct importing *work, uint64_t time, struct error *error)
{
    enum level reset = level_of(&work->hierarchy, work->clocking.reset, BEFORE);
    work->edges++;
    work->has_been_reset |= reset == HIGH || work->clocking.reset.signal == ALWAYS_HIGH;
    if (reset != LOW)
        return end_invocation(work, RUN_COMPLETED, "", error);
    /* Before its first reset, a design is expected to be unknown. */
    if (!sample_channels(work) && !work->has_been_reset && !work->has_sampled)
        return true;
    work->has_sampled = true;
    check_twins(work, time);
    return sampler_add_cycle(&work->sampler, time, work->samples, NULL, error);
}

static void watch_handshake(struct vcd_scan *scan, const struct handshake_taps *taps,
                            size_t field_count)
{
    vcd_scan_watch(scan, taps->valid.signal);
    vcd_scan_watch(scan, taps->ready.signal);
    for (size_t i = 0; i < field_count; i++)
        vcd_scan_watch(scan, taps->data[i].signal);
}

static bool sample_edges(struct importing *work, struct error *error)
{
    struct vcd_scan scan;
    struct tap clock = work->clocking.clock;
    vcd_scan_begin(&scan, &work->text, &work->hierarchy);
    vcd_scan_watch(&scan, clock.signal);
    vcd_scan_watch(&scan, work->clocking.reset.signal);
    for (size_t i = 0; i < work->wiring.wire_count; i++)
        watch_handshake(&scan, &work->wiring.wires[i].taps, work->wiring.wires[i].taps.field_count);
    for (size_t i = 0; i < work->wiring.twin_count; i++)
        watch_handshake(&scan, &work->wiring.twins[i].port->taps, 0);
    bool ok = true;
    while (ok && vcd_scan_next(&scan)) {
        if (level_of(&work->hierarchy, clock, BEFORE) == LOW &&
            level_of(&work->hierarchy, clock, AFTER) == HIGH)
            ok = take_edge(work, scan.time, error);
        if (ok && !scan.is_dumping)
            ok = end_invocation(work, RUN_COMPLETED, "", error);
    }
    vcd_scan_end(&scan);
    return ok;
}

static bool record(struct importing *work, const char *path, struct trace_sink sink,
                   struct messages *damage, struct error *error)
{
    struct run_start start = RUN_START("waveform");
    start.source = path;
    work->samples = xcalloc(work->wiring.wire_count, sizeof *work->samples);
    if (!sampler_open(&work->sampler, sink, &work->design, start, error) ||
        !sample_edges(work, error))
        return false;
    const char *flaw = work->text.is_flawed ? work->text.flaw.text : NULL;
    if (!work->has_sampled)
        return flaw ? fail(error, "%s, before the first cycle", flaw)
               : work->edges
                   ? fail(error, "it is in reset in all its %s, if that is %s; see --reset",
                          count_text(work->edges, "cycle").text, work->clocking.reset_name)
                   : fail(error, "the clock %s never rises; see --clock",
                          work->clocking.clock_name);
    if (flaw) {
        messages_add(damage, "%s: %s; the cycles before that were read", path, flaw);
        bytes_format(&work->wiring.gaps, "whatever followed in the waveform, after %s\n", flaw);
    }
    return end_invocation(work, flaw ? RUN_STOPPED : RUN_COMPLETED,
                          flaw ? "the waveform breaks off" : "", error);
}

bool waveform_import(const char *path, const struct waveform_options *options,
                     struct trace_sink sink, struct messages *damage, struct error *error)
{
    struct importing work = {0};
    bool is_imported = vcd_text_open(&work.text, path, error) &&
                       understand(&work, options, error) &&
                       record(&work, path, sink, damage, error);
    free(work.samples);
    sampler_free(&work.sampler);
    design_free(&work.design);
    wiring_free(&work.wiring);
    free(work.ports.items);
    free(work.map.wires);
    hierarchy_free(&work.hierarchy);
    vcd_text_close(&work.text);
    return is_imported || fail_in(error, "%s", path);
}
