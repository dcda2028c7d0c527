#include "formats/waveform/clocking.h"

#include "base/alloc.h"
#include "formats/waveform/names.h"

#include <stdlib.h>

#define CLOCK_WORDS "clk clock aclk pclk hclk sclk wclk rclk sysclk ck"
#define HIGH_RESET_WORDS "rst reset areset arst srst sreset"
#define LOW_RESET_WORDS "rstn resetn aresetn arstn srstn presetn hresetn nrst nreset rstb"
#define NEITHER_WORDS                                                                              \
    "en enable ce cnt count counter sel gate req ack done busy valid ready locked value"

struct clock_link {
    const struct variable *variable;
    const struct clock_link *next;
};

struct choosing {
    struct hierarchy *hierarchy;
    const struct habits *habits;
    bool *is_involved; /* of each scope */
};

static struct tap tap_for(const struct variable *variable)
{
    return (struct tap){variable->signal, 0, false};
}

static bool is_clock(const struct hierarchy *hierarchy, const struct habits *habits,
                     const struct variable *variable)
{
    return width_of(hierarchy, variable) == 1 && habits->signals[variable->signal].changes > 0 &&
           has_word(variable->name, CLOCK_WORDS) &&
           !has_word(variable->name, NEITHER_WORDS " " HIGH_RESET_WORDS " " LOW_RESET_WORDS);
}

static bool is_reset(const struct hierarchy *hierarchy, const struct habits *habits,
                     const struct variable *variable)
{
    (void)habits;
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
    const struct variable *first;
    struct name_list names; /* one of each behaviour */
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
            !(for_clock ? is_clock : is_reset)(hierarchy, work->habits, v) ||
            (!for_clock && found.first &&
             hierarchy->scopes[v->scope].depth > hierarchy->scopes[found.first->scope].depth))
            continue;
        bool is_inverted = !for_clock && is_low_active(v);
        uint64_t habit =
            habit_of(work->habits, (struct tap){v->signal, 0, is_inverted}) >> for_clock;
        if (habit == 0 || idmap_get(&seen, habit))
            continue;
        require_memory(idmap_put(&seen, habit, &found));
        found.first = found.first ?: v;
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
                width_of(hierarchy, v) == 1 ? work->habits->signals[v->signal].changes : 0;
            most = changes > most ? changes : most;
            if (pass == 1 && changes > most / 2)
                name_list_add(&list, path_of(hierarchy, v->scope, v->name));
        }
    }
    return name_list_finish(&list, hierarchy);
}

static bool choose_clock(const struct choosing *work, const char *given, struct clocking *clocking,
                         struct error *error)
{
    if ((clocking->clock_name = given))
        return find_tap(work->hierarchy, given, &clocking->clock, error) ||
               fail_in(error, "the clock");
    struct candidates found = find_candidates(work, true);
    clocking->clock_name = name_list_finish(&found.names, work->hierarchy);
    if (!found.first)
        return fail(error,
                    "no signal is named like a clock and ticks; choose one with --clock. "
                    "Those that change most are: %s",
                    busiest_bits(work));
    clocking->clock = tap_for(found.first);
    return found.names.count == 1 || fail(error, "it has %zu clocks; choose one with --clock: %s",
                                          found.names.count, clocking->clock_name);
}

static bool choose_reset(const struct choosing *work, const char *given, struct clocking *clocking,
                         struct error *error)
{
    clocking->reset = (struct tap){ALWAYS_HIGH, 0, true};
    if ((clocking->reset_name = given))
        return strcasecmp(given, "none") == 0 ||
               find_tap(work->hierarchy, given, &clocking->reset, error) ||
               fail_in(error, "the reset");
    struct candidates found = find_candidates(work, false);
    clocking->reset_name = name_list_finish(&found.names, work->hierarchy);
    if (found.first)
        clocking->reset = (struct tap){found.first->signal, 0, is_low_active(found.first)};
    return found.names.count <= 1 ||
           fail(error, "it has %zu resets; choose one, or none, with --reset: %s",
                found.names.count, clocking->reset_name);
}

/* A module may have very many ports, and each asks for its clocks. */
static void list_clocks(struct clocking *clocking, struct hierarchy *hierarchy,
                        const struct habits *habits)
{
    clocking->clocks =
        pool_take(&hierarchy->pool, hierarchy->scope_count * sizeof(struct clock_link *));
    for (const struct variable *v = hierarchy->variables;
         v && v < hierarchy->variables + hierarchy->variable_count; v++)
        if (is_clock(hierarchy, habits, v))
            clocking->clocks[v->scope] =
                pool_copy(&hierarchy->pool, &(struct clock_link){v, clocking->clocks[v->scope]},
                          sizeof(struct clock_link));
}

bool clocking_choose(struct clocking *clocking, struct hierarchy *hierarchy,
                     const struct habits *habits, const struct ports *ports,
                     const struct waveform_options *options, struct error *error)
{
    struct choosing work = {hierarchy, habits, xcalloc(hierarchy->scope_count, sizeof(bool))};
    memset(work.is_involved, ports->count == 0, hierarchy->scope_count);
    for (size_t i = 0; i < ports->count; i++)
        for (uint32_t s = ports->items[i].scope; !work.is_involved[s];
             s = hierarchy->scopes[s].parent)
            work.is_involved[s] = true;
    bool is_chosen = choose_clock(&work, options->clock, clocking, error) &&
                     choose_reset(&work, options->reset, clocking, error);
    free(work.is_involved);
    list_clocks(clocking, hierarchy, habits);
    return is_chosen;
}

bool has_other_clock(const struct clocking *clocking, const struct habits *habits,
                     const struct port *port)
{
    /* Of several, it runs on the one whose name starts most like its own: s_clk for s_axis. */
    size_t likeness[2] = {0};
    for (const struct clock_link *link = clocking->clocks[port->module]; link; link = link->next) {
        const struct variable *v = link->variable;
        size_t length = 0, *best = &likeness[habit_of(habits, tap_for(v)) >> 1 !=
                                             habit_of(habits, clocking->clock) >> 1];
        while (port->name[length] && strncasecmp(port->name + length, v->name + length, 1) == 0)
            length++;
        length = 1 + (memchr(port->name, '_', length) || !port->name[length] ? length : 0);
        *best = length > *best ? length : *best;
    }
    return likeness[true] > likeness[false];
}
