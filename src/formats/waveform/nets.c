/* Ports with the same signals are on one wire. So is a port with one in the module around it that
 * behaved alike, if its name or its data leave no doubt which. */
#include "formats/waveform/nets.h"

#include "base/app/alloc.h"
#include "base/range.h"
#include "store/format/hash.h"

#include <ctype.h>
#include <stdlib.h>

/* What a port may be recognised by in the module around another, the surest first. */
enum match_by {
    BY_SIGNALS,
    BY_INSTANCE_NAME, /* fork0_outs_1 for the port outs_1 of fork0 */
    BY_OWN_NAME,
    BY_DATA,
    BY_ACTIVITY,
    MATCH_KINDS,
};

enum {
    LANES_NOTED = 256, /* of a vector of valids or readies */
};

struct joining {
    const struct hierarchy *hierarchy;
    const struct dump_activity *activity;
    const struct ports *ports;
    uint32_t *firsts;
    struct idmap by_clue; /* to a port; or to the joining itself, if several have that clue */
};

static uint64_t hash_of_name(uint64_t hash, const char *name)
{
    for (; *name; name++)
        hash = hash * 1099511628211 + (uint64_t)tolower((uint8_t)*name);
    return hash;
}

/* 0 if it has no such clue. `instance` is set for a port that looks outward. */
static uint64_t key_for(const struct joining *work, const struct port *port, enum match_by match_by,
                        uint32_t module, const char *instance)
{
    const struct handshake_taps *taps = &port->taps;
    uint64_t parts[] = {match_by, module, activity_of(work->activity, taps->valid),
                        activity_of(work->activity, taps->ready), 0};
    bool has_moved = parts[2] > 1 || parts[3] > 1;
    if (match_by == BY_SIGNALS) {
        parts[2] = tap_key(taps->valid);
        parts[3] = tap_key(taps->ready);
    } else if (match_by == BY_INSTANCE_NAME || match_by == BY_OWN_NAME) {
        uint64_t start = match_by == BY_INSTANCE_NAME && instance
                             ? hash_of_name(hash_of_name(0, instance), "_")
                             : 0;
        parts[4] = hash_of_name(start, port->name + (*port->name == '_'));
    } else if (match_by == BY_DATA && taps->field_count) {
        parts[4] = work->activity->signals[taps->data->signal].of_values;
    }
    bool is_telling =
        match_by <= BY_INSTANCE_NAME || (has_moved && (match_by != BY_DATA || parts[4]));
    return is_telling ? checksum_of(parts, sizeof parts) | 1 : 0;
}

static uint32_t first_of(const struct joining *work, uint32_t port)
{
    while (work->firsts[port] != port)
        port = work->firsts[port] = work->firsts[work->firsts[port]];
    return port;
}

static void join(const struct joining *work, const struct port *a, const struct port *b)
{
    uint32_t one = first_of(work, (uint32_t)(a - work->ports->items)),
             other = first_of(work, (uint32_t)(b - work->ports->items));
    work->firsts[one > other ? one : other] = one > other ? other : one;
}

static void note_clues(struct joining *work, struct port *port)
{
    uint64_t anywhere = key_for(work, port, BY_SIGNALS, NO_INDEX, NULL);
    const struct port *same = idmap_get(&work->by_clue, anywhere);
    if (same)
        join(work, port, same);
    require_memory(idmap_put(&work->by_clue, anywhere, port));
    for (enum match_by match_by = BY_SIGNALS; match_by < MATCH_KINDS; match_by++) {
        uint64_t key = key_for(work, port, match_by, port->module, NULL);
        const void *earlier = key ? idmap_get(&work->by_clue, key) : NULL;
        bool is_doubtful =
            earlier &&
            (earlier == work || !share_signals(&((const struct port *)earlier)->taps, &port->taps));
        require_memory(!key || idmap_put(&work->by_clue, key, is_doubtful ? (void *)work : port));
    }
}

static void look_outward(const struct joining *work, const struct port *port)
{
    const struct scope *module = &work->hierarchy->scopes[port->module];
    for (enum match_by match_by = BY_SIGNALS; port->module != ROOT && match_by < MATCH_KINDS;
         match_by++) {
        uint64_t key = key_for(work, port, match_by, work->hierarchy->scopes[module->parent].module,
                               module->name);
        const void *outer = key ? idmap_get(&work->by_clue, key) : NULL;
        if (outer && outer != work) {
            join(work, port, outer);
            return;
        }
    }
}

uint32_t *nets_find(const struct hierarchy *hierarchy, const struct dump_activity *activity,
                    const struct ports *ports)
{
    struct joining work = {hierarchy, activity, ports,
                           .firsts = xcalloc(ports->count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < ports->count; i++) {
        work.firsts[i] = i;
        note_clues(&work, &ports->items[i]);
    }
    for (uint32_t i = 0; i < ports->count; i++)
        look_outward(&work, &ports->items[i]);
    for (uint32_t i = 0; i < ports->count; i++)
        work.firsts[i] = first_of(&work, i);
    idmap_free(&work.by_clue);
    return work.firsts;
}

static uint64_t sight_key(uint32_t module, uint64_t signal_or_activity)
{
    return checksum_of((uint64_t[]){module, signal_or_activity}, 2 * sizeof(uint64_t));
}

/* Notes each module's signals that may be part of a handshake, by id and by activity. */
static void note_signals(const struct hierarchy *hierarchy, const struct dump_activity *activity,
                         struct idmap *seen)
{
    for (size_t v = 0; v < hierarchy->variable_count; v++) {
        const struct variable *variable = &hierarchy->variables[v];
        uint32_t module = hierarchy->scopes[variable->scope].module;
        if (!activity->signals[variable->signal].of_bits)
            continue;
        require_memory(idmap_put(seen, sight_key(module, variable->signal), seen));
        for (uint32_t bit = 0; bit < min_u64(width_of(hierarchy, variable), LANES_NOTED); bit++) {
            uint64_t signal_activity =
                activity_of(activity, (struct tap){variable->signal, bit, false});
            require_memory(signal_activity <= 1 ||
                           idmap_put(seen, sight_key(module, signal_activity), seen));
        }
    }
}

/* A port reaches nothing if the module around has signals but neither of its own, while its own
 * module has a true port on that side, or on any if its name gives it none. */
enum reach *nets_find_reach(const struct hierarchy *hierarchy, const struct dump_activity *activity,
                            const struct ports *ports, const uint32_t firsts[])
{
    enum reach *reaches = xcalloc(ports->count, sizeof *reaches);
    bool *leaves = xcalloc(ports->count, sizeof(bool));
    uint8_t *joined_sides = xcalloc(hierarchy->scope_count, 1); /* of each module, a bit for each */
    struct idmap seen = {0};
    note_signals(hierarchy, activity, &seen);
    bool *is_dumped = xcalloc(hierarchy->scope_count, sizeof(bool)); /* of each module */
    for (size_t v = 0; v < hierarchy->variable_count; v++)
        is_dumped[hierarchy->scopes[hierarchy->variables[v].scope].module] = true;
    for (size_t i = 0; i < ports->count; i++)
        leaves[firsts[i]] |= ports->items[i].module != ports->items[firsts[i]].module;
    for (size_t i = 0; i < ports->count; i++)
        joined_sides[ports->items[i].module] |= leaves[firsts[i]] << ports->items[i].side;
    for (size_t i = 0; i < ports->count; i++) {
        const struct port *port = &ports->items[i];
        uint32_t around = hierarchy->scopes[hierarchy->scopes[port->module].parent].module;
        if (leaves[firsts[i]] || !joined_sides[port->module] || !is_dumped[around])
            continue;
        uint64_t signal_activity = activity_of(activity, port->taps.valid);
        bool is_seen = signal_activity <= 1 ||
                       idmap_get(&seen, sight_key(around, signal_activity)) ||
                       idmap_get(&seen, sight_key(around, port->taps.valid.signal)) ||
                       idmap_get(&seen, sight_key(around, port->taps.ready.signal));
        if (port->side == SIDES)
            reaches[i] = is_seen ? REACHES_ANYWHERE : REACHES_NOTHING;
        else if (is_seen || !(joined_sides[port->module] >> port->side & 1))
            reaches[i] = REACHES_PARENT;
        else
            reaches[i] = REACHES_NOTHING;
    }
    idmap_free(&seen);
    free(is_dumped);
    free(leaves);
    free(joined_sides);
    return reaches;
}
