/* Finds a waveform's design among its declarations, and has its cycles sampled. */
#include "base/app/alloc.h"
#include "base/limits.h"
#include "base/text/text.h"
#include "formats/waveform/interfaces.h"
#include "formats/waveform/lookup.h"
#include "formats/waveform/names.h"
#include "formats/waveform/sampling.h"

#include <stdlib.h>

struct importing {
    struct vcd_text text;
    struct hierarchy hierarchy;
    struct channel_map map;
    struct ports ports;
    struct clocking clocking;
    struct wiring wiring;
    struct design design;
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
    struct dump_activity activity;
    if (work->map.wire_count + (work->map.discovers ? work->ports.count : 0) == 0)
        return fail(error,
                    "no handshakes were found; name them in a file for --channels. The likeliest "
                    "signals are: %s",
                    ports_suggest(hierarchy, top));
    activity_observe(&activity, &work->text, hierarchy, &work->ports);
    bool is_clocked = clocking_choose(&work->clocking, hierarchy, &activity, &work->ports,
                                      &work->map.options, error);
    if (is_clocked)
        wiring_find(&work->wiring, &(struct wiring_facts){hierarchy, &activity, &work->clocking,
                                                          &work->ports, &work->map, top});
    activity_free(&activity);
    return is_clocked &&
           (work->wiring.wire_count > 0 ||
            fail(error, "no handshake runs on %s; choose another with --clock",
                 work->clocking.clocks->name)) &&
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
    if (interfaces_find(hierarchy, &work->ports, top)) {
        free(work->ports.items);
        work->ports = ports_find(hierarchy, top, depth);
    }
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
    struct name_list clocks = {0};
    for (size_t i = 0; i < work->wiring.clock_count; i++)
        name_list_add(&clocks, work->wiring.clocks[i]->name);
    work->design.settings = allocate_text(
        &work->design.allocations, "clock=%s reset=%s%s%s", name_list_finish(&clocks, hierarchy),
        work->clocking.reset_name, *hierarchy->timescale ? " tick=" : "", hierarchy->timescale);
    return true;
}

static bool record(struct importing *work, struct sampling *sampling, const char *path,
                   struct messages *damage, struct error *error)
{
    if (work->clocking.step && !work->map.options.clock)
        bytes_format(&work->wiring.gaps,
                     "no clock was found, so each step of %s was taken for a cycle; see --clock\n",
                     count_text(work->clocking.step, "tick").text);
    if (!sampling_run(sampling, error))
        return false;
    const char *flaw = work->text.is_flawed ? work->text.flaw.text : NULL;
    if (!sampling->has_sampled)
        return flaw ? fail(error, "%s, before the first cycle", flaw)
               : sampling->edges
                   ? fail(error, "it is in reset in all its %s, if that is %s; see --reset",
                          count_text(sampling->edges, "cycle").text, work->clocking.reset_name)
               : work->clocking.step ? fail(error, "it has no values")
                                     : fail(error, "the clock %s never rises; see --clock",
                                            work->wiring.clocks[0]->name);
    if (flaw) {
        messages_add(damage, "%s: %s; the cycles before that were read", path, flaw);
        bytes_format(&work->wiring.gaps, "whatever followed in the waveform, after %s\n", flaw);
    }
    return sampling_end_run(sampling, flaw ? RUN_STOPPED : RUN_COMPLETED,
                            flaw ? "the waveform breaks off" : "", error);
}

bool waveform_import(const char *path, const struct waveform_options *options,
                     struct trace_sink sink, struct messages *damage, struct error *error)
{
    struct importing work = {0};
    struct sampling sampling = {&work.text, &work.hierarchy, &work.clocking,
                                .wiring = &work.wiring};
    struct run_start start = RUN_START(WAVEFORM_PRODUCER);
    start.source = path;
    bool is_imported = vcd_text_open(&work.text, path, error) &&
                       understand(&work, options, error) &&
                       sampler_open(&sampling.sampler, sink, &work.design, start, error) &&
                       record(&work, &sampling, path, damage, error);
    sampling_free(&sampling);
    design_free(&work.design);
    wiring_free(&work.wiring);
    clocking_free(&work.clocking);
    free(work.ports.items);
    free(work.map.wires);
    hierarchy_free(&work.hierarchy);
    vcd_text_close(&work.text);
    return is_imported || fail_in(error, "%s", path);
}
