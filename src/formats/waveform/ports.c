#include "formats/waveform/ports.h"

#include "base/app/alloc.h"
#include "base/range.h"
#include "formats/waveform/bus_ports.h"
#include "formats/waveform/names.h"

#include <stdlib.h>

static const struct convention {
    const char *valid, *ready; /* with no ready, every token is taken */
    const char *payload;       /* for a FIFO's ports, where one stem may have both ends */
    enum side side;
    bool may_withdraw;
    bool is_valid_inverted, is_ready_inverted;
    bool is_a_last_resort; /* in a scope that has other handshakes, these are its internals */

    enum protocol protocol;
    enum bus_kind kind;
    enum bus_role role;
    const char *gate;     /* must be there, and high with valid */
    const char *needs[2]; /* must be there */
    const char *error;    /* may stand in for the answer */
    const char *suffix;   /* of the channel's name */
} conventions[] = {
    // clang-format off
    {"valid", "ready", .side = SIDES},
    {"valid", "rdy", .side = SIDES},
    {"vld", "rdy", .side = SIDES},
    {"vld", "ready", .side = SIDES},
    {"vld", "ack", .side = SIDES},
    {"val", "rdy", .side = SIDES},
    {"en", "rdy", .side = SIDES, .may_withdraw = true},
    {"write", "full_n", "din", OUTPUTS, .may_withdraw = true},
    {"empty_n", "read", "dout", .side = INPUTS},
    {"wr_en", "full", "din", INPUTS, true, .is_ready_inverted = true, .is_a_last_resort = true},
    {"empty", "rd_en", "dout", OUTPUTS, .is_valid_inverted = true, .is_a_last_resort = true},

    {"psel", "pready", .side = SIDES, .protocol = APB, READS_AND_WRITES, .gate = "penable"},
    {"psel", NULL, .side = SIDES, .protocol = APB, READS_AND_WRITES, .gate = "penable"},
    /* Wishbone is pipelined if it has a stall. */
    {"stb", "stall", .side = SIDES, .is_ready_inverted = true, .protocol = WISHBONE,
     READS_AND_WRITES, .gate = "cyc", .needs = {"ack"}},
    {"ack", NULL, .side = SIDES, .protocol = WISHBONE, READS_AND_WRITES, RESPONSE,
     .needs = {"stb", "stall"}, .error = "err", .suffix = "ack"},
    {"stb", "ack", .side = SIDES, .protocol = WISHBONE, READS_AND_WRITES, .gate = "cyc",
     .error = "err"},
    {"read", "waitrequest", .side = SIDES, .is_ready_inverted = true, .protocol = AVALON, READS,
     .suffix = "read"},
    {"read", NULL, .side = SIDES, .protocol = AVALON, READS, .needs = {"readdatavalid"},
     .suffix = "read"},
    {"write", "waitrequest", .side = SIDES, .is_ready_inverted = true, .protocol = AVALON, WRITES,
     .suffix = "write"},
    {"write", NULL, .side = SIDES, .protocol = AVALON, WRITES, .needs = {"readdatavalid"},
     .suffix = "write"},
    {"readdatavalid", NULL, .side = SIDES, .protocol = AVALON, READS, RESPONSE, .needs = {"read"},
     .suffix = "readdata"},
    // clang-format on
};

/* The methods whose `rdy` says that there is a token, and whose `en` takes it. */
#define GIVING_METHODS "deq get give pop"

/* After the stem. One that ends in "*" may go on. */
static const char *const payloads[] = {"data",    "dat",       "din",  "dout", "bits", "bits_*",
                                       "payload", "payload_*", "msg",  "addr", "len",  "size",
                                       "burst",   "prot",      "resp", "strb", "keep", "last",
                                       "id",      "dest",      "user"};

struct searching {
    struct hierarchy *hierarchy;
    struct ports found;
    struct idmap sure_pairs;
    bool is_only_noting_pairs;
    struct speller speller;
};

static uint64_t pair_key(const struct variable *valid, const struct variable *ready)
{
    return (uint64_t)valid->signal << 32 | ready->signal;
}

/* "valid_in" may go with "ready_in" or with "ready_out". Where there are both, the names that those
 * wires have in another scope decide. */
static const struct variable *find_ready(struct searching *work, const struct parts *parts,
                                         const char *keyword, bool *is_guessed)
{
    const struct variable *alike = sibling(&work->speller, parts, keyword, parts->marked_side),
                          *opposite =
                              parts->marked_side == SIDES
                                  ? NULL
                                  : sibling(&work->speller, parts, keyword, !parts->marked_side);
    *is_guessed = false;
    if (!alike || !opposite)
        return alike ?: opposite;
    if (idmap_get(&work->sure_pairs, pair_key(parts->valid, alike)))
        return alike;
    if (strcmp(parts->tails[INPUTS], "_in") != 0 ||
        idmap_get(&work->sure_pairs, pair_key(parts->valid, opposite)))
        return opposite;
    *is_guessed = true;
    return alike;
}

static void add_field(struct searching *work, const struct variable *data, uint32_t lane,
                      uint32_t lanes, struct bytes *fields)
{
    struct field field = lane_of(work->hierarchy, data, lane, lanes);
    if (field.width)
        bytes_append(fields, &field, sizeof field);
}

static int by_falling_index(const void *left, const void *right)
{
    return -strverscmp((*(const struct variable *const *)left)->folded,
                       (*(const struct variable *const *)right)->folded);
}

/* Those that start so: the members of a bundle, or a vector that was dumped bit by bit. */
static void add_family(struct searching *work, const struct parts *parts, const char *start,
                       uint32_t lane, uint32_t lanes, struct bytes *fields)
{
    const struct variable **members = NULL;
    size_t count = 0;
    for (const struct variable *data = variable_from(work->hierarchy, parts->valid->scope, start);
         data && strncmp(data->folded, start, strlen(start)) == 0;
         data = variable_after(work->hierarchy, data))
        if (ends_with(data->folded, (int)strlen(data->folded),
                      parts->valid->folded + parts->tail_start))
            *APPEND(members, count) = data;
    if (count)
        qsort(members, count, sizeof(void *), by_falling_index);
    for (size_t i = 0; i < count; i++)
        add_field(work, members[i], lane, lanes, fields);
    free(members);
}

static void add_payload(struct searching *work, const struct parts *parts, const char *keyword,
                        uint32_t lane, uint32_t lanes, struct bytes *fields)
{
    const char *index = parts->valid->folded + parts->index_start,
               *start = name_like(&work->speller, parts, keyword, parts->marked_side, false);
    const struct variable *data = variable_from(work->hierarchy, parts->valid->scope, start);
    if (!data || strncmp(data->folded, start, strlen(start)) != 0)
        return;
    if (strchr(keyword, '*')) {
        add_family(work, parts, start, lane, lanes, fields);
        return;
    }
    data = sibling(&work->speller, parts, keyword, parts->marked_side);
    if (data && (*index != '[' || width_of(work->hierarchy, data) > 1)) {
        add_field(work, data, lane, lanes, fields);
    } else if (!data && lanes > 1) {
        bytes_format(&work->speller.name, "[%u]", lane);
        data = work->speller.name.failed ? NULL
                                         : variable_called(work->hierarchy, parts->valid->scope,
                                                           (char *)work->speller.name.data);
        add_field(work, data && width_of(work->hierarchy, data) > 1 ? data : NULL, 0, 1, fields);
    } else if (!data && parts->valid->folded[parts->tail_start] == 0) {
        bytes_format(&work->speller.name, "[");
        require_memory(!work->speller.name.failed);
        add_family(work, parts, (char *)work->speller.name.data, 0, 1, fields);
    }
}

/* Each bit of a mask stands for an equal part of the data. */
static void find_masks(struct searching *work, const struct parts *parts, uint32_t lane,
                       struct handshake_taps *taps)
{
    static const char *const keywords[MASKS] = {"keep", "strb"};
    struct field data = bundled_field(&work->speller, parts, "data", lane);
    for (size_t i = 0; data.width && i < MASKS; i++) {
        struct field mask = bundled_field(&work->speller, parts, keywords[i], lane);
        if (mask.width && data.width % mask.width == 0) {
            taps->masked = data;
            taps->masks[i] = mask;
        }
    }
}

static void find_data(struct searching *work, const struct parts *parts,
                      const struct convention *convention, uint32_t lane,
                      struct handshake_taps *taps)
{
    struct bytes fields = {0};
    uint32_t lanes = width_of(work->hierarchy, parts->valid);
    if (convention->payload)
        add_payload(work, parts, convention->payload, lane, lanes, &fields);
    for (size_t i = 0; convention->side == SIDES && i < COUNT_OF(payloads); i++) {
        add_payload(work, parts, payloads[i], lane, lanes, &fields);
        taps->main_count = taps->main_count ?: fields.size / sizeof(struct field);
    }
    if (fields.size == 0 && convention->side == SIDES &&
        ends_with(parts->valid->folded + parts->lead, parts->stem, "_"))
        add_payload(work, parts, "", lane, lanes, &fields);
    require_memory(!fields.failed);
    taps->field_count = fields.size / sizeof(struct field);
    taps->data = fields.size ? pool_copy(&work->hierarchy->pool, fields.data, fields.size) : NULL;
    taps->main_count = taps->main_count ?: taps->field_count;
    bytes_free(&fields);
    find_masks(work, parts, lane, taps);
}

static enum side side_of(const struct parts *parts, const struct convention *convention,
                         const char *name)
{
    if (parts->marked_side != SIDES)
        return parts->marked_side;
    if (convention->side != SIDES) /* Vitis HLS calls the ports of the FIFO itself if_* */
        return convention->side ^ (strncasecmp(name, "if_", 3) == 0);
    bool is_in =
             has_word(name, "in ins inp input i enq rx recv sink put push lhs rhs condition index"),
         is_out = has_word(name, "out outs oup output o tx send source result " GIVING_METHODS);
    return is_in == is_out ? SIDES : is_in ? INPUTS : OUTPUTS;
}

/* Requests flow from a master to a slave, and answers back. */
static enum side side_by_rank(const struct port *port, const char *name)
{
    bool is_slave = has_word(name, "s slave slv sbr wbs avs"),
         is_master = has_word(name, "m master mst mgr wbm avm"),
         is_answer = port->bus && port->bus->role == RESPONSE;
    return is_slave == is_master ? SIDES : is_slave != is_answer ? INPUTS : OUTPUTS;
}

static const char *port_name(struct searching *work, const struct parts *parts,
                             const struct convention *convention, uint32_t lane)
{
    const char *stem = parts->valid->name + parts->lead,
               *index = parts->valid->name + parts->index_start;
    int length = bare_stem(parts);
    bool is_fifo_itself =
        convention->is_a_last_resort || (length == 2 && strncasecmp(stem, "if", 2) == 0);
    bool has_twin = parts->marked_side != SIDES &&
                    sibling(&work->speller, parts, convention->valid, !parts->marked_side);
    work->speller.name.size = 0;
    bytes_format(&work->speller.name, "%.*s", length, stem);
    if (convention->suffix)
        bytes_format(&work->speller.name, "%s%s", length ? "_" : "", convention->suffix);
    else if (length == 0 &&
             work->hierarchy->scopes[parts->valid->scope].module == parts->valid->scope)
        bytes_format(&work->speller.name, "%s", default_bus_names[convention->protocol]);
    length = (int)work->speller.name.size;
    if (is_fifo_itself)
        bytes_format(&work->speller.name, "%s%s", length ? "_" : "",
                     convention->may_withdraw ? "in" : "out");
    else if (parts->marked_side != SIDES && (length == 0 || has_twin))
        bytes_format(&work->speller.name, "%s%s", length ? "_" : "",
                     parts->marked_side == INPUTS ? "in" : "out");
    for (; *(index += strcspn(index, "0123456789")); index += strspn(index, "0123456789"))
        bytes_format(&work->speller.name, "_%.*s", (int)strspn(index, "0123456789"), index);
    if (width_of(work->hierarchy, parts->valid) > 1)
        bytes_format(&work->speller.name, "_%u", lane);
    require_memory(!work->speller.name.failed);
    return pool_copy(&work->hierarchy->pool, work->speller.name.data, work->speller.name.size);
}

static struct tap tap_of(const struct hierarchy *hierarchy, const struct variable *variable,
                         uint32_t lane)
{
    return variable ? (struct tap){variable->signal,
                                   lane < width_of(hierarchy, variable) ? lane : 0, false}
                    : (struct tap){NO_SIGNAL, 0, false};
}

static void turn_giving_method(struct port *port, const char *name)
{
    if (has_word(name, GIVING_METHODS))
        port->taps =
            (struct handshake_taps){port->taps.ready, port->taps.valid, port->taps.data,
                                    port->taps.field_count, .main_count = port->taps.main_count};
}

static void add_port(struct searching *work, const struct parts *parts,
                     const struct convention *convention, struct port port)
{
    struct hierarchy *hierarchy = work->hierarchy;
    uint32_t lane = port.taps.valid.bit;
    port.name = port_name(work, parts, convention, lane);
    const char *name =
        *port.name || port.scope == port.module ? port.name : hierarchy->scopes[port.scope].name;
    port.side = side_of(parts, convention, name);
    port.taps.gate = tap_of(hierarchy, any_sibling(&work->speller, parts, convention->gate), lane);
    *(convention->role == RESPONSE ? &port.taps.valid_too : &port.taps.ready_too) =
        tap_of(hierarchy, any_sibling(&work->speller, parts, convention->error), lane);
    if (convention->protocol) {
        port.bus = bus_port_find(&work->speller, parts, lane, convention->protocol,
                                 convention->kind, convention->role);
    } else {
        find_data(work, parts, convention, lane, &port.taps);
        port.bus = axi_port_find(&work->speller, parts, lane);
    }
    if (port.side == SIDES) {
        port.side = side_by_rank(&port, name);
        port.is_side_its_own = true;
    }
    if (strcmp(convention->valid, "en") == 0)
        turn_giving_method(&port, name);
    *APPEND(work->found.items, work->found.count) = port;
}

static bool try_convention(struct searching *work, const struct variable *valid,
                           const struct convention *convention)
{
    struct hierarchy *hierarchy = work->hierarchy;
    struct parts parts;
    bool is_guessed = false;
    if (!split_name(valid, convention->valid, &parts) ||
        (convention->gate && !any_sibling(&work->speller, &parts, convention->gate)) ||
        (convention->needs[0] && !any_sibling(&work->speller, &parts, convention->needs[0])) ||
        (convention->needs[1] && !any_sibling(&work->speller, &parts, convention->needs[1])))
        return false;
    const struct variable *ready =
        convention->ready ? find_ready(work, &parts, convention->ready, &is_guessed) : NULL;
    /* Several of APB's slaves may share one ready. */
    if (convention->ready && (!ready || (width_of(hierarchy, ready) != width_of(hierarchy, valid) &&
                                         convention->protocol != APB)))
        return false;
    if (work->is_only_noting_pairs) {
        require_memory(is_guessed || !ready ||
                       idmap_put(&work->sure_pairs, pair_key(valid, ready), work));
        return true;
    }
    for (uint32_t lane = 0; lane < width_of(hierarchy, valid); lane++) {
        struct port port = {
            {{valid->signal, lane, convention->is_valid_inverted},
             ready ? tap_of(hierarchy, ready, lane) : (struct tap){ALWAYS_HIGH, 0, false},
             .may_withdraw = convention->may_withdraw},
            .scope = valid->scope,
            hierarchy->scopes[valid->scope].module,
            .is_valid_a_register = valid->is_register,
            is_guessed,
            parts.marked_side != SIDES};
        port.taps.ready.is_inverted = convention->is_ready_inverted;
        add_port(work, &parts, convention, port);
    }
    return true;
}

/* Bluespec puts EN_ and RDY_ before the name of a method. */
static bool try_method(struct searching *work, const struct variable *enable)
{
    struct hierarchy *hierarchy = work->hierarchy;
    if (strncmp(enable->name, "EN_", 3) != 0 || width_of(hierarchy, enable) != 1)
        return false;
    char *folded = xformat("rdy%s", enable->folded + 2);
    const struct variable *ready = variable_called(hierarchy, enable->scope, folded);
    free(folded);
    if (!ready || work->is_only_noting_pairs)
        return ready;
    struct port *port = APPEND(work->found.items, work->found.count);
    *port = (struct port){
        {tap_of(hierarchy, enable, 0), tap_of(hierarchy, ready, 0), .may_withdraw = true},
        enable->name + 3,
        enable->scope,
        hierarchy->scopes[enable->scope].module,
        .side = has_word(enable->name, GIVING_METHODS) ? OUTPUTS : INPUTS};
    turn_giving_method(port, port->name);
    return true;
}

static void search_scope(struct searching *work, uint32_t scope)
{
    bool has_any = false;
    for (int is_last_resort = 0; is_last_resort <= 1 && !has_any; is_last_resort++) {
        const char *previous = "";
        for (const struct variable *variable = variable_from(work->hierarchy, scope, ""); variable;
             previous = variable->folded, variable = variable_after(work->hierarchy, variable)) {
            bool is_found = strcmp(previous, variable->folded) == 0;
            if (!is_found && !is_last_resort)
                has_any |= is_found = try_method(work, variable);
            for (size_t i = 0; !is_found && i < COUNT_OF(conventions); i++)
                has_any |= is_found = conventions[i].is_a_last_resort == is_last_resort &&
                                      try_convention(work, variable, &conventions[i]);
        }
    }
}

struct ports ports_find(struct hierarchy *hierarchy, uint32_t top, uint64_t depth)
{
    struct searching work = {hierarchy, .speller.hierarchy = hierarchy};
    uint32_t top_depth = top == ROOT ? 1 : hierarchy->scopes[top].depth;
    for (int pass = 0; pass < 2; pass++) {
        work.is_only_noting_pairs = pass == 0;
        for (uint32_t scope = ROOT; scope < hierarchy->scope_count; scope++)
            if (pass == 0 ||
                (is_within(hierarchy, scope, top) &&
                 range_size((struct range){top_depth, hierarchy->scopes[scope].depth}) <= depth))
                search_scope(&work, scope);
    }
    bus_ports_group(&work.found);
    idmap_free(&work.sure_pairs);
    bytes_free(&work.speller.name);
    return work.found;
}

const char *ports_suggest(struct hierarchy *hierarchy, uint32_t top)
{
    struct name_list likely = {0}, single_bits = {0};
    for (const struct variable *v = hierarchy->variables;
         v && v < hierarchy->variables + hierarchy->variable_count; v++) {
        if (width_of(hierarchy, v) != 1 || !is_within(hierarchy, v->scope, top))
            continue;
        bool is_likely = has_word(
            v->name,
            "valid vld ready rdy req ack gnt stall busy en enable stb full empty push pop");
        name_list_add(is_likely ? &likely : &single_bits, path_of(hierarchy, v->scope, v->name));
    }
    const char *lists[] = {name_list_finish(&single_bits, hierarchy),
                           name_list_finish(&likely, hierarchy)};
    return lists[likely.count > 0];
}
