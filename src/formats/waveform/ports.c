#include "formats/waveform/ports.h"

#include "base/alloc.h"
#include "base/range.h"
#include "formats/waveform/names.h"

#include <stdlib.h>

static const struct convention {
    const char *valid, *ready;
    const char *payload; /* for a FIFO's ports, where one stem may have both ends */
    enum side side;
    bool may_withdraw;
    bool is_valid_inverted, is_ready_inverted;
    bool is_a_last_resort; /* in a scope that has other handshakes, these are its internals */
} conventions[] = {
    {"valid", "ready", .side = SIDES},
    {"valid", "rdy", .side = SIDES},
    {"vld", "rdy", .side = SIDES},
    {"vld", "ready", .side = SIDES},
    {"vld", "ack", .side = SIDES},
    {"val", "rdy", .side = SIDES},
    {"write", "full_n", "din", OUTPUTS, .may_withdraw = true},
    {"empty_n", "read", "dout", .side = INPUTS},
    {"wr_en", "full", "din", INPUTS, true, .is_ready_inverted = true, .is_a_last_resort = true},
    {"empty", "rd_en", "dout", OUTPUTS, .is_valid_inverted = true, .is_a_last_resort = true},
};

/* What says that a signal is an input or an output, before or after its name. */
static const char *const leads[][SIDES] = {{"i_", "o_"}};
static const char *const tails[][SIDES] = {{"_i", "_o"}, {"_in", "_out"}};

/* After the stem. One that ends in "*" may go on. */
static const char *const payloads[] = {"data",    "dat",       "din",  "dout", "bits", "bits_*",
                                       "payload", "payload_*", "msg",  "addr", "len",  "size",
                                       "burst",   "prot",      "resp", "strb", "keep", "last",
                                       "id",      "dest",      "user"};

/* A valid signal's name is LEAD STEM KEYWORD TAIL INDEX. */
struct parts {
    const struct variable *valid;
    int lead, stem, tail_start, index_start; /* lengths, then places */
    const char *const *leads, *const *tails;
    enum side marked_side;
};

struct searching {
    struct hierarchy *hierarchy;
    struct ports found;
    struct idmap sure_pairs;
    bool is_only_noting_pairs;
    struct bytes name;
};

static bool ends_with(const char *text, int length, const char *end)
{
    return (size_t)length >= strlen(end) &&
           memcmp(text + length - strlen(end), end, strlen(end)) == 0;
}

static bool split_name(const struct variable *valid, const char *keyword, struct parts *parts)
{
    static const char *const none[SIDES] = {"", ""};
    const char *name = valid->folded;
    int end = (int)strlen(name);
    while (end > 0 && strchr("0123456789[]()_", name[end - 1]))
        end--;
    *parts = (struct parts){valid, 0, 0, end, end, none, none, SIDES};
    for (enum side side = INPUTS; side < SIDES; side++) {
        for (size_t i = 0; i < COUNT_OF(tails); i++)
            if (ends_with(name, end, tails[i][side]))
                *parts = (struct parts){valid, 0,    0,        end - (int)strlen(tails[i][side]),
                                        end,   none, tails[i], side};
        for (size_t i = 0; i < COUNT_OF(leads); i++)
            if (parts->marked_side == SIDES &&
                strncmp(name, leads[i][side], strlen(leads[i][side])) == 0)
                *parts = (struct parts){
                    valid, (int)strlen(leads[i][side]), 0, end, end, leads[i], none, side};
    }
    parts->stem = parts->tail_start - (int)strlen(keyword) - parts->lead;
    return parts->stem >= 0 && ends_with(name, parts->tail_start, keyword);
}

/* The length of "a" in "a_valid", "a_tvalid" and "a_ap_vld". */
static int bare_stem(const struct parts *parts)
{
    static const char *const fillers[] = {"_ap_", "_t", "_"};
    for (size_t i = 0; i < COUNT_OF(fillers); i++)
        if (ends_with(parts->valid->folded + parts->lead, parts->stem, fillers[i]))
            return parts->stem - (int)strlen(fillers[i]);
    return parts->stem;
}

/* The name with another keyword and with the marks of that side; without `tail`, up to the keyword.
 */
static const char *name_like(struct searching *work, const struct parts *parts, const char *keyword,
                             enum side side, bool has_tail)
{
    const char *name = parts->valid->folded;
    side = side == SIDES ? INPUTS : side;
    int stem = *keyword ? parts->stem : bare_stem(parts);
    work->name.size = 0;
    bytes_append(&work->name, parts->leads[side], strlen(parts->leads[side]));
    bytes_append(&work->name, name + parts->lead, (size_t)stem);
    bytes_append(&work->name, keyword, strcspn(keyword, "*"));
    if (has_tail)
        bytes_format(&work->name, "%s%s", parts->tails[side], name + parts->index_start);
    else
        bytes_append(&work->name, "", 1);
    require_memory(!work->name.failed);
    return (const char *)work->name.data;
}

static const struct variable *sibling(struct searching *work, const struct parts *parts,
                                      const char *keyword, enum side side)
{
    return variable_called(work->hierarchy, parts->valid->scope,
                           name_like(work, parts, keyword, side, true));
}

static uint64_t pair_key(const struct variable *valid, const struct variable *ready)
{
    return (uint64_t)valid->signal << 32 | ready->signal;
}

/* "valid_in" may go with "ready_in" or with "ready_out". Where there are both, the names that those
 * wires have in another scope decide. */
static const struct variable *find_ready(struct searching *work, const struct parts *parts,
                                         const char *keyword, bool *is_guessed)
{
    const struct variable *alike = sibling(work, parts, keyword, parts->marked_side),
                          *opposite = parts->marked_side == SIDES
                                          ? NULL
                                          : sibling(work, parts, keyword, !parts->marked_side);
    *is_guessed = false;
    if (!alike || !opposite)
        return alike ?: opposite;
    if (idmap_get(&work->sure_pairs, pair_key(parts->valid, alike)))
        return alike;
    if (parts->tails != tails[1] || idmap_get(&work->sure_pairs, pair_key(parts->valid, opposite)))
        return opposite;
    *is_guessed = true;
    return alike;
}

static void add_field(struct searching *work, const struct variable *data, uint32_t lane,
                      uint32_t lanes, struct bytes *fields)
{
    uint32_t width = data ? width_of(work->hierarchy, data) : 0;
    if (width && width % lanes == 0)
        bytes_append(fields, &(struct field){data->signal, lane * (width / lanes), width / lanes},
                     sizeof(struct field));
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
               *start = name_like(work, parts, keyword, parts->marked_side, false);
    const struct variable *data = variable_from(work->hierarchy, parts->valid->scope, start);
    if (!data || strncmp(data->folded, start, strlen(start)) != 0)
        return;
    if (strchr(keyword, '*')) {
        add_family(work, parts, start, lane, lanes, fields);
        return;
    }
    data = sibling(work, parts, keyword, parts->marked_side);
    if (data && (*index != '[' || width_of(work->hierarchy, data) > 1)) {
        add_field(work, data, lane, lanes, fields);
    } else if (!data && lanes > 1) {
        bytes_format(&work->name, "[%u]", lane);
        data = work->name.failed
                   ? NULL
                   : variable_called(work->hierarchy, parts->valid->scope, (char *)work->name.data);
        add_field(work, data && width_of(work->hierarchy, data) > 1 ? data : NULL, 0, 1, fields);
    } else if (!data && parts->valid->folded[parts->tail_start] == 0) {
        bytes_format(&work->name, "[");
        require_memory(!work->name.failed);
        add_family(work, parts, (char *)work->name.data, 0, 1, fields);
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
    for (size_t i = 0; convention->side == SIDES && i < COUNT_OF(payloads); i++)
        add_payload(work, parts, payloads[i], lane, lanes, &fields);
    if (fields.size == 0 && convention->side == SIDES &&
        ends_with(parts->valid->folded + parts->lead, parts->stem, "_"))
        add_payload(work, parts, "", lane, lanes, &fields);
    require_memory(!fields.failed);
    taps->field_count = fields.size / sizeof(struct field);
    taps->data = fields.size ? pool_copy(&work->hierarchy->pool, fields.data, fields.size) : NULL;
    bytes_free(&fields);
}

static enum side side_of(const struct parts *parts, const struct convention *convention,
                         const char *name)
{
    if (parts->marked_side != SIDES)
        return parts->marked_side;
    if (convention->side != SIDES) /* Vitis HLS calls the ports of the FIFO itself if_* */
        return convention->side ^ (strncasecmp(name, "if_", 3) == 0);
    bool is_in = has_word(name, "in ins inp input i enq rx recv sink lhs rhs condition index"),
         is_out = has_word(name, "out outs output o deq tx send source result");
    if (is_in != is_out)
        return is_in ? INPUTS : OUTPUTS;
    /* On AXI, data and responses flow back. */
    bool is_answer = has_word(strrchr(name, '_') ?: name, "r b");
    is_in = has_word(name, "s slave slv"), is_out = has_word(name, "m master mst");
    return is_in == is_out ? SIDES : is_in != is_answer ? INPUTS : OUTPUTS;
}

static const char *port_name(struct searching *work, const struct parts *parts,
                             const struct convention *convention, uint32_t lane)
{
    const char *stem = parts->valid->name + parts->lead,
               *index = parts->valid->name + parts->index_start;
    int length = bare_stem(parts);
    bool is_fifo_itself =
        convention->is_a_last_resort || (length == 2 && strncasecmp(stem, "if", 2) == 0);
    bool has_twin =
        parts->marked_side != SIDES && sibling(work, parts, convention->valid, !parts->marked_side);
    work->name.size = 0;
    bytes_format(&work->name, "%.*s", length, stem);
    if (is_fifo_itself)
        bytes_format(&work->name, "%s%s", length ? "_" : "",
                     convention->may_withdraw ? "in" : "out");
    else if (parts->marked_side != SIDES && (length == 0 || has_twin))
        bytes_format(&work->name, "%s%s", length ? "_" : "",
                     parts->marked_side == INPUTS ? "in" : "out");
    for (; *(index += strcspn(index, "0123456789")); index += strspn(index, "0123456789"))
        bytes_format(&work->name, "_%.*s", (int)strspn(index, "0123456789"), index);
    if (width_of(work->hierarchy, parts->valid) > 1)
        bytes_format(&work->name, "_%u", lane);
    require_memory(!work->name.failed);
    return pool_copy(&work->hierarchy->pool, work->name.data, work->name.size);
}

static bool try_convention(struct searching *work, const struct variable *valid,
                           const struct convention *convention)
{
    struct hierarchy *hierarchy = work->hierarchy;
    struct parts parts;
    bool is_guessed;
    const struct variable *ready = split_name(valid, convention->valid, &parts)
                                       ? find_ready(work, &parts, convention->ready, &is_guessed)
                                       : NULL;
    if (!ready || width_of(hierarchy, ready) != width_of(hierarchy, valid))
        return false;
    if (work->is_only_noting_pairs)
        require_memory(is_guessed || idmap_put(&work->sure_pairs, pair_key(valid, ready), work));
    for (uint32_t lane = 0; !work->is_only_noting_pairs && lane < width_of(hierarchy, valid);
         lane++) {
        struct port *port = APPEND(work->found.items, work->found.count);
        *port = (struct port){{{valid->signal, lane, convention->is_valid_inverted},
                               {ready->signal, lane, convention->is_ready_inverted},
                               .may_withdraw = convention->may_withdraw},
                              port_name(work, &parts, convention, lane),
                              valid->scope,
                              hierarchy->scopes[valid->scope].module,
                              .is_valid_a_register = valid->is_register,
                              is_guessed};
        port->side = side_of(&parts, convention,
                             *port->name || port->scope == port->module
                                 ? port->name
                                 : hierarchy->scopes[port->scope].name);
        find_data(work, &parts, convention, lane, &port->taps);
    }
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
            for (size_t i = 0; !is_found && i < COUNT_OF(conventions); i++)
                has_any |= is_found = conventions[i].is_a_last_resort == is_last_resort &&
                                      try_convention(work, variable, &conventions[i]);
        }
    }
}

struct ports ports_find(struct hierarchy *hierarchy, uint32_t top, uint64_t depth)
{
    struct searching work = {.hierarchy = hierarchy};
    uint32_t top_depth = top == ROOT ? 1 : hierarchy->scopes[top].depth;
    for (int pass = 0; pass < 2; pass++) {
        work.is_only_noting_pairs = pass == 0;
        for (uint32_t scope = ROOT; scope < hierarchy->scope_count; scope++)
            if (pass == 0 ||
                (is_within(hierarchy, scope, top) &&
                 range_size((struct range){top_depth, hierarchy->scopes[scope].depth}) <= depth))
                search_scope(&work, scope);
    }
    idmap_free(&work.sure_pairs);
    bytes_free(&work.name);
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
