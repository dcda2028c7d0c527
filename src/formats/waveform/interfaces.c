/* A scope is an interface if it has one handshake, with no name of its own, and no clock; and if
 * the same holds for the scopes in it that have handshakes, which are its modports. */
#include "formats/waveform/interfaces.h"

#include "base/app/alloc.h"
#include "formats/waveform/clocking.h"
#include "formats/waveform/names.h"

#include <stdlib.h>

enum likeness {
    NO_PORTS,
    INTERFACE,
    MODULE,
};

static bool has_clock(const struct hierarchy *hierarchy, uint32_t scope)
{
    const struct variable *variable = variable_from(hierarchy, scope, "");
    while (variable && !is_named_like_clock(variable->name))
        variable = variable_after(hierarchy, variable);
    return variable;
}

bool interfaces_find(struct hierarchy *hierarchy, const struct ports *ports, uint32_t top)
{
    struct scope *scopes = hierarchy->scopes;
    uint8_t *likeness = xcalloc(hierarchy->scope_count, sizeof *likeness);
    bool has_any = false;
    for (const struct port *port = ports->items; port && port < ports->items + ports->count; port++)
        likeness[port->scope] =
            likeness[port->scope] == NO_PORTS && !*port->name && !has_clock(hierarchy, port->scope)
                ? INTERFACE
                : MODULE;
    for (size_t s = hierarchy->scope_count; s-- > ROOT + 1;)
        if (likeness[s] == MODULE)
            likeness[scopes[s].parent] = MODULE;
    for (uint32_t s = ROOT + 1; s < hierarchy->scope_count; s++) {
        bool is_one = likeness[s] == INTERFACE && scopes[s].module == s && s != top &&
                      scopes[s].parent != ROOT;
        if (is_one || scopes[s].module != s)
            scopes[s].module = scopes[scopes[s].parent].module;
        has_any |= is_one;
    }
    free(likeness);
    return has_any;
}
