/* One bus is seen in every module that it passes. It takes its outermost name, and each of its
 * fields from the first module that has it. */
#include "formats/waveform/buses.h"

#include "base/app/alloc.h"
#include "formats/waveform/bus_ports.h"
#include "formats/waveform/names.h"

#include <stdlib.h>

struct assembling {
    struct wiring *wiring;
    const struct wiring_facts *facts;
    const uint32_t *firsts;
    uint32_t *wires;           /* of each net's first port: 1 + its wire */
    uint32_t *buses;           /* of each wire: 1 + the latest bus whose requests it carries */
    struct bus_port **sampled; /* of each wire */
};

static bool may_be_same(const struct bus_link *a, const struct bus_link *b)
{
    for (enum bus_role role = REQUEST; role < BUS_ROLES; role++)
        if (a->channels[role] != b->channels[role] && a->channels[role] != NO_INDEX &&
            b->channels[role] != NO_INDEX)
            return false;
    return true;
}

static void take_fields(struct assembling *work, uint32_t wire, const struct bus_port *port)
{
    if (!work->sampled[wire])
        work->sampled[wire] = pool_copy(&work->facts->hierarchy->pool, port, sizeof *port);
    for (size_t f = 0; f < BUS_FIELDS; f++)
        if (!work->sampled[wire]->fields[f].width)
            work->sampled[wire]->fields[f] = port->fields[f];
    work->wiring->wires[wire].bus = work->sampled[wire];
}

static void add_bus(struct assembling *work, const struct bus_port *request)
{
    struct wiring *wiring = work->wiring;
    struct bus_link found = {request->protocol, .kind = request->kind};
    for (enum bus_role role = REQUEST; role < BUS_ROLES; role++) {
        const struct port *port = request->fellows[role];
        found.channels[role] =
            port ? work->wires[work->firsts[port - work->facts->ports->items]] - 1 : NO_INDEX;
        if (port && found.channels[role] == NO_INDEX) /* it was left out, or the user's own */
            return;
    }
    uint32_t *number = &work->buses[found.channels[REQUEST]];
    if (!*number || !may_be_same(&wiring->buses[*number - 1], &found)) {
        /* An interface has a name of its own. */
        bool is_nameless = !*request->name &&
                           work->facts->hierarchy->scopes[request->scope].module == request->scope;
        found.name = path_of(work->facts->hierarchy, request->scope,
                             is_nameless ? default_bus_names[request->protocol] : request->name);
        *APPEND(wiring->buses, wiring->bus_count) = found;
        *number = (uint32_t)wiring->bus_count;
    }
    for (enum bus_role role = REQUEST; role < BUS_ROLES; role++) {
        if (!request->fellows[role])
            continue;
        wiring->buses[*number - 1].channels[role] = found.channels[role];
        take_fields(work, found.channels[role], request->fellows[role]->bus);
    }
}

static bool is_same_end(const char *a, const char *b)
{
    return strcmp(a ?: "", b ?: "") == 0;
}

/* For a guess: above 0 if the node is named like a master, and below if like a slave. */
static int rank_of(const char *node)
{
    static const char *const masters[] = {"cpu", "core", "dma", "master", "mst", "host"},
                             *const slaves[] = {"mem", "ram", "rom", "ddr", "slave", "slv"};
    const char *name = node ? strrchr(node, '.') ?: node : "";
    int rank = 0;
    for (size_t i = 0; i < COUNT_OF(masters); i++)
        rank += (strcasestr(name, masters[i]) != NULL) - (strcasestr(name, slaves[i]) != NULL);
    return rank;
}

/* Answers flow against requests. So one wire whose direction is known tells that of the rest. */
static void orient(struct wiring *wiring, const struct bus_link *bus)
{
    enum bus_role known = REQUEST;
    for (enum bus_role role = BUS_ROLES; role-- > 0;)
        if (bus->channels[role] != NO_INDEX && !wiring->wires[bus->channels[role]].is_side_guessed)
            known = role;
    const struct wire model = wiring->wires[bus->channels[known]];
    const char *slave = model.ends[known == RESPONSE ? OUTPUTS : INPUTS],
               *master = model.ends[known == RESPONSE ? INPUTS : OUTPUTS];
    if (model.is_side_guessed && rank_of(slave) > rank_of(master)) {
        const char *other = slave;
        slave = master;
        master = other;
    }
    for (enum bus_role role = REQUEST; role < BUS_ROLES; role++) {
        if (bus->channels[role] == NO_INDEX)
            continue;
        struct wire *wire = &wiring->wires[bus->channels[role]];
        const char **at_slave = &wire->ends[role == RESPONSE ? OUTPUTS : INPUTS],
                   **at_master = &wire->ends[role == RESPONSE ? INPUTS : OUTPUTS];
        if (is_same_end(*at_slave, "") && is_same_end(*at_master, "")) {
            *at_slave = bus->name;
        } else if (wire->is_side_guessed && is_same_end(*at_slave, master) &&
                   is_same_end(*at_master, slave)) {
            *at_slave = slave;
            *at_master = master;
        }
        wire->is_side_guessed &= model.is_side_guessed;
    }
}

static void complete(struct assembling *work, struct bus_link *bus)
{
    const uint32_t *channels = bus->channels;
    struct field *asked = work->sampled[channels[REQUEST]]->fields;
    for (enum bus_role role = REQUEST; role < BUS_ROLES; role++)
        if (channels[role] != NO_INDEX && !bus->beat_bytes)
            bus->beat_bytes = work->sampled[channels[role]]->fields[FIELD_DATA].width / 8
                                  ?: work->sampled[channels[role]]->fields[FIELD_STROBE].width;
    for (enum bus_role role = REQUEST; role < BUS_ROLES; role++)
        if (channels[role] != NO_INDEX)
            work->wiring->wires[channels[role]].beat_bytes = bus->beat_bytes;
    if (channels[RESPONSE] != NO_INDEX) { /* they are paired by the bits of id that both have */
        struct field *answered = work->sampled[channels[RESPONSE]]->fields;
        asked[FIELD_ID].width = answered[FIELD_ID].width =
            (uint32_t)min_u64(asked[FIELD_ID].width, answered[FIELD_ID].width);
    }
    bus->has_ids = asked[FIELD_ID].width > 0;
    bus->has_addresses = asked[FIELD_ADDRESS].width > 0;
    work->wiring->wires[channels[REQUEST]].is_answer =
        channels[RESPONSE] == NO_INDEX && channels[WRITE_DATA] == NO_INDEX;
    if (bus->protocol == AXI4 && !asked[FIELD_LENGTH].width && !asked[FIELD_ID].width)
        bus->protocol = AXI_LITE;
    orient(work->wiring, bus);
}

void buses_find(struct wiring *wiring, const struct wiring_facts *facts, const uint32_t firsts[])
{
    const struct ports *ports = facts->ports;
    struct assembling work = {wiring,
                              facts,
                              firsts,
                              xcalloc(ports->count, sizeof(uint32_t)),
                              xcalloc(wiring->wire_count, sizeof(uint32_t)),
                              xcalloc(wiring->wire_count, sizeof(void *))};
    for (uint32_t w = 0; w < wiring->wire_count; w++)
        if (wiring->wires[w].net)
            work.wires[wiring->wires[w].net - 1] = w + 1;
    /* Verilator repeats the top module's ports in a scope that has no name. */
    for (int is_root = 0; is_root <= 1; is_root++)
        for (size_t i = 0; i < ports->count; i++)
            if (ports->items[i].bus && ports->items[i].bus->role == REQUEST &&
                (ports->items[i].scope == ROOT) == is_root)
                add_bus(&work, ports->items[i].bus);
    for (size_t b = 0; b < wiring->bus_count; b++)
        complete(&work, &wiring->buses[b]);
    free(work.wires);
    free(work.buses);
    free(work.sampled);
}
