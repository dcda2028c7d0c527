#include "formats/waveform/clocking.h"

#include "base/app/alloc.h"
#include "formats/waveform/bus_ports.h"
#include "formats/waveform/lookup.h"
#include "formats/waveform/names.h"

#include <stdlib.h>

#define CLOCK_WORDS "clk clock aclk pclk hclk sclk wclk rclk wrclk rdclk sysclk ck"
#define HIGH_RESET_WORDS "rst reset areset arst srst sreset sysrst sysreset softrst swrst hwrst"
#define LOW_RESET_WORDS                                                                            \
    "rstn resetn aresetn arstn srstn presetn hresetn nrst nreset rstb resetb sysrstn sysresetn"
#define NEITHER_WORDS                                                                              \
    "en enable ce cnt count counter sel gate req ack done busy valid ready locked value"

enum {
    YOSYS_STEP = 10, /* its traces also have a time in the middle of each */
};

struct clock_link {
    const struct variable *variable;
    const struct clock_link *next;
};

struct choosing {
    struct hierarchy *hierarchy;
    const struct dump_activity *activity;
    const struct ports *ports;
    bool *is_involved; /* of each scope */
};

static struct tap tap_for(const struct variable *variable)
{
    return (struct tap){variable->signal, 0, false};
}

bool is_named_like_clock(const char *name)
{
    return has_word(name, CLOCK_WORDS) &&
           !has_word(name, NEITHER_WORDS " " HIGH_RESET_WORDS " " LOW_RESET_WORDS);
}

static bool is_clock(const struct hierarchy *hierarchy, const struct dump_activity *activity,
                     const struct variable *variable)
{
    return width_of(hierarchy, variable) == 1 && activity->signals[variable->signal].changes > 0 &&
           is_named_like_clock(variable->name);
}

static bool is_reset(const struct hierarchy *hierarchy, const struct dump_activity *activity,
                     const struct variable *variable)
{
    (void)activity;
    return width_of(hierarchy, variable) == 1 &&
           has_word(variable->name, HIGH_RESET_WORDS " " LOW_RESET_WORDS) &&
           !has_word(variable->name, NEITHER_WORDS);
}

static bool is_low_active(const struct variable *variable)
{
    return has_word(variable->name, LOW_RESET_WORDS " n ni b l");
}

static const char *name_for(struct hierarchy *hierarchy, const struct variable *variable,
                            bool is_inverted)
{
    char *name = xformat("%s%s", is_inverted ? "!" : "",
                         path_of(hierarchy, variable->scope, variable->name));
    const char *kept = pool_copy(&hierarchy->pool, name, strlen(name));
    free(name);
    return kept;
}

struct candidates {
    const struct variable **items; /* one of each behaviour */
    struct name_list names;
};

/* Outer scopes come first. Of resets only the outermost count, since the rest are made from them.
 */
static struct candidates find_candidates(const struct choosing *work, bool for_clock)
{
    struct hierarchy *hierarchy = work->hierarchy;
    struct candidates found = {0};
    struct idmap seen = {0};
    for (const struct variable *v = hierarchy->variables;
         v && v < hierarchy->variables + hierarchy->variable_count; v++) {
        if (!work->is_involved[v->scope] ||
            !(for_clock ? is_clock : is_reset)(hierarchy, work->activity, v) ||
            (!for_clock && found.items &&
             hierarchy->scopes[v->scope].depth > hierarchy->scopes[(*found.items)->scope].depth))
            continue;
        bool is_inverted = !for_clock && is_low_active(v);
        uint64_t signal_activity =
            activity_of(work->activity, (struct tap){v->signal, 0, is_inverted}) >> for_clock;
        if (signal_activity == 0 || idmap_get(&seen, signal_activity))
            continue;
        require_memory(idmap_put(&seen, signal_activity, &found));
        size_t count = found.names.count;
        *APPEND(found.items, count) = v;
        name_list_add(&found.names, name_for(hierarchy, v, is_inverted));
    }
    idmap_free(&seen);
    return found;
}

static const char *busiest_bits(const struct choosing *work)
{
    struct hierarchy *hierarchy = work->hierarchy;
    struct name_list list = {0};
    uint32_t most = 1;
    for (size_t pass = 0; pass < 2; pass++) {
        for (const struct variable *v = hierarchy->variables;
             v && v < hierarchy->variables + hierarchy->variable_count; v++) {
            uint32_t changes =
                width_of(hierarchy, v) == 1 ? work->activity->signals[v->signal].changes : 0;
            most = changes > most ? changes : most;
            if (pass == 1 && changes > most / 2)
                name_list_add(&list, path_of(hierarchy, v->scope, v->name));
        }
    }
    return name_list_finish(&list, hierarchy);
}

/* Whether a bit that is no handshake's changes at most moments, as a clock of another name does. */
static bool has_unnamed_clock(const struct choosing *work)
{
    const struct hierarchy *hierarchy = work->hierarchy;
    bool *is_handshake = xcalloc(hierarchy->signal_count, sizeof(bool)), has_one = false;
    for (size_t i = 0; i < work->ports->count; i++) {
        const struct handshake_taps *taps = &work->ports->items[i].taps;
        is_handshake[taps->valid.signal] = is_handshake[taps->ready.signal] = true;
        is_handshake[taps->gate.signal] = true;
    }
    for (size_t s = 0; s < hierarchy->signal_count; s++) {
        uint64_t changes = work->activity->signals[s].changes;
        has_one |= hierarchy->signals[s].width == 1 && !is_handshake[s] && changes > 2 &&
                   4 * changes >= 3 * work->activity->moments;
    }
    free(is_handshake);
    return has_one;
}

static void add_clock(const struct choosing *work, struct clocking *clocking, struct tap tap,
                      const char *name)
{
    *APPEND(clocking->clocks, clocking->clock_count) =
        (struct clock){tap, name, activity_of(work->activity, tap) >> 1,
                       work->activity->signals[tap.signal].changes};
}

/* A logic analyser and a formal tool write one sample for each step of time, and no clock. */
static bool choose_steps(const struct choosing *work, bool is_given, struct clocking *clocking,
                         struct error *error)
{
    const struct dump_activity *activity = work->activity;
    if (activity->is_flawed && !is_given)
        return fail(error, "%s, before any clock ticks", activity->flaw.text);
    if (!is_given && (activity->step != activity->least_step || has_unnamed_clock(work)))
        return fail(
            error,
            "no signal is named like a clock and ticks; if each step of time is a cycle, say "
            "--clock none, or else choose one with --clock. Those that change most are: %s",
            busiest_bits(work));
    clocking->ends_with_mark = variable_called(work->hierarchy, ROOT, "smt_step");
    clocking->step = clocking->ends_with_mark ? YOSYS_STEP : activity->step ?: 1;
    add_clock(work, clocking, (struct tap){NO_SIGNAL, 0, false}, "none");
    return true;
}

static int by_speed(const void *left, const void *right)
{
    const struct clock *a = left, *b = right;
    return a->changes != b->changes ? (a->changes < b->changes ? 1 : -1) : strcmp(a->name, b->name);
}

static bool choose_clocks(const struct choosing *work, const char *given, struct clocking *clocking,
                          struct error *error)
{
    struct tap tap;
    if (given && strcasecmp(given, "none") == 0)
        return choose_steps(work, true, clocking, error);
    if (given) {
        if (!find_tap(work->hierarchy, given, &tap, error))
            return fail_in(error, "the clock");
        add_clock(work, clocking, tap, given);
        return true;
    }
    struct candidates found = find_candidates(work, true);
    for (size_t i = 0; found.items && i < found.names.count; i++)
        add_clock(work, clocking, tap_for(found.items[i]),
                  name_for(work->hierarchy, found.items[i], false));
    name_list_finish(&found.names, work->hierarchy);
    free(found.items);
    if (clocking->clock_count == 0)
        return choose_steps(work, false, clocking, error);
    qsort(clocking->clocks, clocking->clock_count, sizeof *clocking->clocks, by_speed);
    return true;
}

/* Each of several clocks may have a reset of its own. The design runs once all are released. */
static bool choose_resets(const struct choosing *work, const char *given, struct clocking *clocking,
                          struct error *error)
{
    if ((clocking->reset_name = given))
        return strcasecmp(given, "none") == 0 ||
               find_tap(work->hierarchy, given, APPEND(clocking->resets, clocking->reset_count),
                        error) ||
               fail_in(error, "the reset");
    struct candidates found = find_candidates(work, false);
    clocking->reset_name = name_list_finish(&found.names, work->hierarchy);
    for (size_t i = 0; found.items && i < found.names.count; i++)
        *APPEND(clocking->resets, clocking->reset_count) =
            (struct tap){found.items[i]->signal, 0, is_low_active(found.items[i])};
    free(found.items);
    return found.names.count <= 1 || clocking->clock_count > 1 ||
           fail(error, "it has %zu resets; choose one, or none, with --reset: %s",
                found.names.count, clocking->reset_name);
}

/* A module may have very many ports, and each asks for its clocks. */
static void list_clocks(struct clocking *clocking, struct hierarchy *hierarchy,
                        const struct dump_activity *activity)
{
    clocking->links =
        pool_take(&hierarchy->pool, hierarchy->scope_count * sizeof(struct clock_link *));
    for (const struct variable *v = hierarchy->variables;
         v && v < hierarchy->variables + hierarchy->variable_count; v++)
        if (is_clock(hierarchy, activity, v))
            clocking->links[v->scope] =
                pool_copy(&hierarchy->pool, &(struct clock_link){v, clocking->links[v->scope]},
                          sizeof(struct clock_link));
}

bool clocking_choose(struct clocking *clocking, struct hierarchy *hierarchy,
                     const struct dump_activity *activity, const struct ports *ports,
                     const struct waveform_options *options, struct error *error)
{
    struct choosing work = {hierarchy, activity, ports,
                            xcalloc(hierarchy->scope_count, sizeof(bool))};
    memset(work.is_involved, ports->count == 0, hierarchy->scope_count);
    for (size_t i = 0; i < ports->count; i++)
        for (uint32_t s = ports->items[i].scope; !work.is_involved[s];
             s = hierarchy->scopes[s].parent)
            work.is_involved[s] = true;
    bool is_chosen = choose_clocks(&work, options->clock, clocking, error) &&
                     choose_resets(&work, options->reset, clocking, error);
    free(work.is_involved);
    list_clocks(clocking, hierarchy, activity);
    return is_chosen;
}

void clocking_free(struct clocking *clocking)
{
    free(clocking->clocks);
    free(clocking->resets);
}

/* Of a module's several clocks, a port runs on the one whose name starts most like its own, as
 * s_clk for s_axis; or else on one that is named for its side, as wr_clk for an input. At least 1.
 */
static size_t likeness_of(const struct port *port, const struct variable *clock)
{
    static const char *const words[SIDES] = {"wr w write s src in input enq push wclk wrclk",
                                             "rd r read m dst out output deq pop rclk rdclk"};
    size_t length = 0;
    while (port->name[length] && strncasecmp(port->name + length, clock->name + length, 1) == 0)
        length++;
    if (length && (memchr(port->name, '_', length) || !port->name[length]))
        return 2 + length;
    bool is_answer = port->bus && port->bus->role == RESPONSE;
    return 1 + (port->side != SIDES && has_word(clock->name, words[port->side ^ is_answer]));
}

size_t clock_of_port(const struct clocking *clocking, const struct dump_activity *activity,
                     const struct port *port, bool is_end, size_t *sureness)
{
    size_t best = 0;
    bool has_several = false, is_tied = false;
    *sureness = 0;
    for (const struct clock_link *link = clocking->links[port->module]; link; link = link->next) {
        uint64_t signal_activity = activity_of(activity, tap_for(link->variable)) >> 1;
        size_t clock = 0, likeness = likeness_of(port, link->variable);
        while (clock + 1 < clocking->clock_count &&
               clocking->clocks[clock].signal_activity != signal_activity)
            clock++;
        has_several |= *sureness && clock != best;
        is_tied =
            likeness == *sureness ? is_tied || clock != best : is_tied && likeness < *sureness;
        best = likeness > *sureness ? clock : best;
        *sureness = max_u64(*sureness, likeness);
    }
    if (*sureness && !has_several && is_end)
        *sureness = SIZE_MAX;
    else if (is_tied)
        *sureness = 0;
    return best;
}

bool has_other_clock(const struct clocking *clocking, const struct dump_activity *activity,
                     const struct port *port)
{
    size_t likeness[2] = {0};
    for (const struct clock_link *link = clocking->links[port->module]; link && !clocking->step;
         link = link->next) {
        size_t *best = &likeness[activity_of(activity, tap_for(link->variable)) >> 1 !=
                                 clocking->clocks->signal_activity];
        *best = max_u64(*best, likeness_of(port, link->variable));
    }
    return likeness[true] > likeness[false];
}
