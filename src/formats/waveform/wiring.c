#include "formats/waveform/wiring.h"

#include "base/app/alloc.h"
#include "formats/waveform/buses.h"
#include "formats/waveform/names.h"
#include "formats/waveform/nets.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    NEIGHBOURS = 16, /* a wire that is tied off may have very many ports */
};

/* The ports of one wire, outer scopes first. */
struct net {
    const struct port **ports;
    size_t count;
};

struct connecting {
    struct wiring *wiring;
    const struct wiring_facts *facts;
    struct idmap mapped_by_valid;
    uint32_t *marks;     /* of each module: the latest net that has a port below it */
    enum reach *reaches; /* of each port */
    struct name_list other_clocks, guessed_sides, guessed_pairs, guessed_clocks;
};

static const struct scope *scope_at(const struct connecting *work, uint32_t scope)
{
    return &work->facts->hierarchy->scopes[scope];
}

static const char *node_for(const struct connecting *work, uint32_t module)
{
    return module == ROOT ? "top" : path_of(work->facts->hierarchy, module, "");
}

static bool is_outermost(const struct connecting *work, uint32_t module)
{
    return scope_at(work, module)->depth <= 1 || module == work->facts->top;
}

/* Leaves the first port of each module that has none of the net's below it. */
static size_t find_ends(const struct connecting *work, struct net net, const struct port *ends[])
{
    uint32_t mark = (uint32_t)(net.ports[0] - work->facts->ports->items) + 1;
    size_t count = 0;
    for (size_t i = 0; i < net.count; i++)
        for (uint32_t m = net.ports[i]->module;
             m != ROOT && work->marks[scope_at(work, scope_at(work, m)->parent)->module] != mark;)
            work->marks[m = scope_at(work, scope_at(work, m)->parent)->module] = mark;
    for (size_t i = 0; i < net.count; i++)
        if (work->marks[net.ports[i]->module] != mark)
            ends[count++] = net.ports[i];
    return count;
}

/* A port whose own name does not say may be told by that of a module around it. */
static enum side side_at(const struct connecting *work, struct net net, const struct port *end)
{
    enum side side = end->side;
    for (size_t i = 1; side == SIDES && i < net.count; i++)
        if (is_within(work->facts->hierarchy, end->module, net.ports[i]->module))
            side = net.ports[i]->side;
    return side;
}

/* A module that has the wire both as an input and as an output may only be passing it on. Its ports
 * are next to each other in the list. */
static bool has_other_side(const struct port *ends[], size_t count, size_t index)
{
    const struct port *end = ends[index];
    bool has = false;
    for (size_t i = index > NEIGHBOURS ? index - NEIGHBOURS : 0;
         i < min_u64(count, index + NEIGHBOURS); i++)
        has |= ends[i]->module == end->module && end->side != SIDES && ends[i]->side == !end->side;
    return has;
}

/* Of ends that their names leave open, one whose valid is a register drives it. */
static bool place_ends(const struct connecting *work, struct net net,
                       const struct port *placed[SIDES])
{
    const struct port **ends = xcalloc(net.count, sizeof(void *));
    size_t count = find_ends(work, net, ends);
    for (int passes_through = 0; passes_through <= 1; passes_through++) {
        for (size_t i = 0; i < count; i++) {
            enum side side = side_at(work, net, ends[i]);
            if (side != SIDES && !placed[side] && has_other_side(ends, count, i) == passes_through)
                placed[side] = ends[i];
        }
    }
    for (size_t i = 0; net.count > 1 && i < count; i++)
        if (!placed[OUTPUTS] && ends[i] != placed[INPUTS] && ends[i]->is_valid_a_register)
            placed[OUTPUTS] = ends[i];
    bool is_guessed = !placed[INPUTS] && !placed[OUTPUTS] && net.count > 1;
    for (size_t i = 0; net.count > 1 && i < count; i++) {
        enum side side = count > 1 && !placed[OUTPUTS] ? OUTPUTS : INPUTS;
        if (!placed[side] && (!placed[!side] || placed[!side]->module != ends[i]->module))
            placed[side] = ends[i];
    }
    free(ends);
    return is_guessed;
}

/* A module that is only wires for one channel of a bus, as a register slice may be, is not where
 * that ends. The logic around it is. */
static uint32_t module_at(const struct connecting *work, struct net net, const struct port *end)
{
    uint32_t around = scope_at(work, scope_at(work, end->module)->parent)->module;
    for (size_t i = 0; end->bus && end->side != SIDES && i < net.count; i++) {
        const struct port *port = net.ports[i];
        if (port->module == end->module && port->bus && port->side == !end->side &&
            !is_outermost(work, around))
            return around;
    }
    return end->module;
}

static void name_ends(const struct connecting *work, struct net net, const struct port *outer,
                      const struct port *placed[SIDES], struct wire *wire)
{
    for (enum side side = INPUTS; side < SIDES; side++) {
        /* The other end is the outer module's own logic, unless the wire only passes through it. */
        bool is_at_outer = !placed[side] && placed[!side] &&
                           placed[!side]->module != outer->module && outer->side != !side &&
                           !is_outermost(work, outer->module);
        if (!wire->ends[side])
            wire->ends[side] = placed[side]  ? node_for(work, module_at(work, net, placed[side]))
                               : is_at_outer ? node_for(work, outer->module)
                                             : "";
    }
}

static void add_twins(struct wiring *wiring, struct net net, const struct port *original)
{
    for (size_t i = 0; i < net.count; i++)
        if (!share_signals(&net.ports[i]->taps, &original->taps))
            *APPEND(wiring->lookalikes, wiring->lookalike_count) =
                (struct lookalike){net.ports[i], original};
}

static void choose_clock(const struct connecting *work, struct net net,
                         const struct port *placed[SIDES], struct wire *wire)
{
    size_t most = 0;
    for (size_t i = 0; work->facts->clocking->clock_count > 1 && i < net.count; i++) {
        const struct port *port = net.ports[i];
        size_t sureness,
            clock = clock_of_port(work->facts->clocking, work->facts->activity, port,
                                  port == placed[INPUTS] || port == placed[OUTPUTS], &sureness);
        if (sureness > 0 && sureness >= most) {
            most = sureness;
            wire->clock = (uint32_t)clock;
            wire->is_clock_known = true;
        }
    }
}

static void add_net(struct connecting *work, struct net net)
{
    const struct wiring_facts *facts = work->facts;
    struct wiring *wiring = work->wiring;
    const struct port *outer = net.ports[net.count > 1 && net.ports[0]->scope == ROOT],
                      *placed[SIDES] = {0};
    const struct wire *mapped = NULL;
    struct wire found = {path_of(facts->hierarchy, outer->scope, outer->name), .taps = outer->taps};
    bool is_on_other_clock = false, is_pairing_guessed = true;
    for (size_t i = 0; i < net.count; i++) {
        const struct port *port = net.ports[i];
        mapped = mapped ?: idmap_get(&work->mapped_by_valid, tap_key(port->taps.valid));
        is_on_other_clock |= facts->clocking->clock_count == 1 &&
                             has_other_clock(facts->clocking, facts->activity, port);
        is_pairing_guessed &= port->is_pairing_guessed;
        found.taps.may_withdraw |= port->taps.may_withdraw;
        if (found.taps.field_count == 0) {
            found.taps.data = port->taps.data;
            found.taps.field_count = port->taps.field_count;
            found.taps.main_count = port->taps.main_count;
            found.taps.masked = port->taps.masked;
            memcpy(found.taps.masks, port->taps.masks, sizeof found.taps.masks);
        }
    }
    struct wire *wire = mapped ? &wiring->wires[mapped - facts->map->wires] : &found;
    found.net = (uint32_t)(net.ports[0] - facts->ports->items) + 1;
    enum reach reach =
        is_outermost(work, outer->module) ? REACHES_ANYWHERE : work->reaches[found.net - 1];
    found.taps.is_internal = reach == REACHES_NOTHING;
    found.is_side_guessed = reach != REACHES_NOTHING && place_ends(work, net, placed);
    uint32_t around = scope_at(work, scope_at(work, outer->module)->parent)->module;
    if (reach == REACHES_PARENT && !is_outermost(work, around) &&
        !placed[INPUTS] != !placed[OUTPUTS])
        found.ends[placed[INPUTS] ? OUTPUTS : INPUTS] = node_for(work, around);
    name_ends(work, net, outer, placed, wire);
    choose_clock(work, net, placed, wire);
    if (mapped || !facts->map->discovers)
        return;
    if (is_on_other_clock) {
        name_list_add(&work->other_clocks, found.name);
        return;
    }
    if (is_pairing_guessed)
        name_list_add(&work->guessed_pairs, found.name);
    add_twins(wiring, net, outer);
    *APPEND(wiring->wires, wiring->wire_count) = found;
}

struct ordering {
    const struct port *ports;
    const uint32_t *firsts;
};

static int by_net(const void *left, const void *right, void *context)
{
    const struct ordering *by = context;
    const struct port *a = *(const struct port *const *)left,
                      *b = *(const struct port *const *)right;
    uint32_t one = by->firsts[a - by->ports], other = by->firsts[b - by->ports];
    return one != other ? (one > other) - (one < other) : (a > b) - (a < b);
}

static void add_nets(struct connecting *work, const uint32_t firsts[])
{
    const struct ports *ports = work->facts->ports;
    const struct port **order = xcalloc(ports->count, sizeof(void *));
    for (size_t i = 0; i < ports->count; i++)
        order[i] = &ports->items[i];
    qsort_r(order, ports->count, sizeof(void *), by_net, &(struct ordering){ports->items, firsts});
    for (size_t start = 0, end = 0; start < ports->count; start = end) {
        while (end < ports->count &&
               firsts[order[end] - ports->items] == firsts[order[start] - ports->items])
            end++;
        add_net(work, (struct net){order + start, end - start});
    }
    free(order);
}

/* A wire whose ends have no clock runs on that of another wire of theirs. Returns whether any more
 * are known. */
static bool spread_clocks(struct wiring *wiring, struct idmap *by_node)
{
    bool has_spread = false;
    for (struct wire *wire = wiring->wires; wire < wiring->wires + wiring->wire_count; wire++) {
        for (enum side side = INPUTS; side < SIDES; side++) {
            if (!wire->ends[side] || !*wire->ends[side])
                continue;
            uint64_t node = checksum_of(wire->ends[side], strlen(wire->ends[side]));
            const struct wire *other = idmap_get(by_node, node);
            has_spread |= wire->is_clock_known == !other;
            if (wire->is_clock_known && !other)
                require_memory(idmap_put(by_node, node, wire));
            wire->clock = !wire->is_clock_known && other ? other->clock : wire->clock;
            wire->is_clock_known |= other != NULL;
        }
    }
    return has_spread;
}

/* Leaves out the clocks that no wire runs on. */
static void settle_clocks(struct connecting *work)
{
    const struct clocking *clocking = work->facts->clocking;
    struct wiring *wiring = work->wiring;
    struct idmap by_node = {0};
    bool is_any_known = false;
    uint32_t *places = xcalloc(clocking->clock_count, sizeof *places);
    while (clocking->clock_count > 1 && spread_clocks(wiring, &by_node))
        continue;
    for (size_t i = 0; i < wiring->wire_count; i++) {
        places[wiring->wires[i].clock] = true;
        is_any_known |= wiring->wires[i].is_clock_known;
    }
    for (size_t i = 0; i < clocking->clock_count; i++) {
        if (!places[i])
            continue;
        places[i] = (uint32_t)wiring->clock_count;
        *APPEND(wiring->clocks, wiring->clock_count) = &clocking->clocks[i];
    }
    for (size_t i = 0; i < wiring->wire_count; i++) {
        struct wire *wire = &wiring->wires[i];
        wire->clock = places[wire->clock];
        if (!wire->is_clock_known &&
            (is_any_known ? wiring->clock_count : clocking->clock_count) > 1)
            name_list_add(&work->guessed_clocks, wire->name);
    }
    idmap_free(&by_node);
    free(places);
}

static void state_gap(struct connecting *work, struct name_list *list, const char *text)
{
    const char *names = name_list_finish(list, work->facts->hierarchy);
    if (list->count)
        bytes_format(&work->wiring->gaps, "%s: %s\n", text, names);
}

static int by_name(const void *left, const void *right)
{
    return strverscmp(((const struct wire *)left)->name, ((const struct wire *)right)->name);
}

void wiring_find(struct wiring *wiring, const struct wiring_facts *facts)
{
    *wiring = (struct wiring){0};
    struct connecting work = {wiring, facts,
                              .marks = xcalloc(facts->hierarchy->scope_count, sizeof(uint32_t))};
    for (struct wire *wire = facts->map->wires;
         wire && wire < facts->map->wires + facts->map->wire_count; wire++) {
        *APPEND(wiring->wires, wiring->wire_count) = *wire;
        require_memory(idmap_put(&work.mapped_by_valid, tap_key(wire->taps.valid), wire));
    }
    uint32_t *firsts = nets_find(facts->hierarchy, facts->activity, facts->ports);
    work.reaches = nets_find_reach(facts->hierarchy, facts->activity, facts->ports, firsts);
    add_nets(&work, firsts);
    free(work.reaches);
    if (wiring->wire_count)
        qsort(wiring->wires, wiring->wire_count, sizeof *wiring->wires, by_name);
    buses_find(wiring, facts, firsts);
    free(firsts);
    settle_clocks(&work);
    for (size_t i = 0; i < wiring->wire_count; i++)
        if (wiring->wires[i].is_side_guessed)
            name_list_add(&work.guessed_sides, wiring->wires[i].name);
    state_gap(&work, &work.guessed_clocks,
              "nothing tells the clock of these channels, so the quickest was taken; see --clock");
    state_gap(&work, &work.other_clocks, "these channels run on another clock, and are left out");
    state_gap(&work, &work.guessed_sides,
              "the direction of these channels is a guess, which --channels can correct");
    state_gap(&work, &work.guessed_pairs,
              "valid_in was taken to go with ready_in, which --channels can correct");
    idmap_free(&work.mapped_by_valid);
    free(work.marks);
}

void wiring_free(struct wiring *wiring)
{
    free(wiring->wires);
    free(wiring->lookalikes);
    free(wiring->buses);
    free(wiring->clocks);
    bytes_free(&wiring->gaps);
}

static uint32_t element_called(struct design *design, struct idmap *elements, const char *name)
{
    if (!name || !*name)
        return NO_INDEX;
    uint64_t key = checksum_of(name, strlen(name));
    struct element *element = idmap_get(elements, key);
    if (!element) {
        (element = design_add_element(design, ELEMENT_UNIT))->name = name;
        require_memory(idmap_put(elements, key, element));
    }
    return element->id;
}

/* A channel that reaches no node gets one of its own, so that it can be seen and blamed. */
bool wiring_build_design(const struct wiring *wiring, struct design *design, struct error *error)
{
    uint32_t count = (uint32_t)wiring->wire_count;
    struct idmap elements = {0};
    if (!design_create(design, (struct design_sizes){2 * count, .channels = count}, error))
        return false;
    for (const struct wire *wire = wiring->wires; wire < wiring->wires + count; wire++) {
        struct channel *channel = design_add_channel(design);
        channel->name = wire->name;
        channel->clock = wire->clock;
        channel->is_strobe = wire->taps.may_withdraw;
        channel->is_direction_guessed = wire->is_side_guessed;
        for (size_t i = 0; i < wire->taps.main_count; i++)
            channel->width += wire->taps.data[i].width;
        channel->from = element_called(design, &elements, wire->ends[OUTPUTS]);
        channel->to = element_called(design, &elements, wire->ends[INPUTS]);
        if (channel->from == NO_INDEX && channel->to == NO_INDEX)
            channel->to = element_called(design, &elements, wire->name);
    }
    idmap_free(&elements);
    design->buses = wiring->buses;
    design->bus_count = (uint32_t)wiring->bus_count;
    if (wiring->clock_count > 1 &&
        ALLOCATE(&design->allocations, design->clocks, wiring->clock_count))
        for (; design->clock_count < wiring->clock_count; design->clock_count++)
            design->clocks[design->clock_count] = wiring->clocks[design->clock_count]->name;
    design_number_ports(design);
    return design_finish(design, error);
}
