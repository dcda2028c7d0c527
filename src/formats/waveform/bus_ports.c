#include "formats/waveform/bus_ports.h"

#include "base/app/alloc.h"
#include "store/format/hash.h"

#include <ctype.h>
#include <stdlib.h>

const char *const default_bus_names[PROTOCOLS] = {"", "axi", "axi", "apb", "wb", "avalon"};

/* Each field has up to two names. */
static const char *const keywords[PROTOCOLS][BUS_FIELDS][2] = {
    [AXI4] = {{"id"}, {"addr"}, {"len"}, {"size"}, {"last"}, {"strb"}, {"data"}},
    [APB] =
        {[FIELD_ADDRESS] = {"paddr"}, [FIELD_STROBE] = {"pstrb"}, {"pwdata", "prdata"}, {"pwrite"}},
    [WISHBONE] =
        {[FIELD_ADDRESS] = {"adr", "addr"}, [FIELD_STROBE] = {"sel"}, {"dat", "data"}, {"we"}},
    [AVALON] = {[FIELD_ADDRESS] = {"address"},
                {"burstcount"},
                [FIELD_STROBE] = {"byteenable"},
                {"writedata", "readdata"}},
};

static const struct axi_channel {
    const char *name;
    enum bus_kind kind;
    enum bus_role role;
} axi_channels[] = {{"ar", READS, REQUEST},
                    {"aw", WRITES, REQUEST},
                    {"r", READS, RESPONSE},
                    {"w", WRITES, WRITE_DATA},
                    {"b", WRITES, RESPONSE}};

/* The bus is named by the first `length` characters of the stem. A bridge's two buses may differ
 * only in their marks. */
static struct bus_port *make_port(struct speller *speller, const struct parts *parts, uint32_t lane,
                                  int length, struct bus_port port)
{
    struct hierarchy *hierarchy = speller->hierarchy;
    const char *stem = parts->valid->name + parts->lead;
    uint32_t lanes = width_of(hierarchy, parts->valid);
    for (size_t f = 0; f < BUS_FIELDS; f++) {
        for (size_t i = 0; i < 2 && keywords[port.protocol][f][i] && !port.fields[f].width; i++) {
            const char *keyword = keywords[port.protocol][f][i];
            const struct variable *found = any_sibling(speller, parts, keyword);
            port.fields[f] = port.protocol == AXI4  ? bundled_field(speller, parts, keyword, lane)
                             : port.protocol == APB ? lane_of(hierarchy, found, 0, 1)
                                                    : lane_of(hierarchy, found, lane, lanes);
        }
    }
    while (length > 0 && strchr("_./", stem[length - 1]))
        length--;
    char *name =
        lanes > 1
            ? xformat("%.*s%s_%u", length, stem, parts->valid->name + parts->index_start, lane)
            : xformat("%.*s%s", length, stem, parts->valid->name + parts->index_start);
    port.name = pool_copy(&hierarchy->pool, name, strlen(name));
    uint64_t key[] = {checksum_of(name, strlen(name)), port.scope, port.kind,
                      parts->marked_side == SIDES ? SIDES
                                                  : parts->marked_side ^ (port.role == RESPONSE)};
    port.key = checksum_of(key, sizeof key);
    free(name);
    return pool_copy(&hierarchy->pool, &port, sizeof port);
}

struct bus_port *bus_port_find(struct speller *speller, const struct parts *parts, uint32_t lane,
                               enum protocol protocol, enum bus_kind kind, enum bus_role role)
{
    return make_port(speller, parts, lane, parts->stem,
                     (struct bus_port){protocol, kind, role, .scope = parts->valid->scope});
}

static bool starts_word(const char *name, int place)
{
    return place == 0 || !isalpha((uint8_t)name[place - 1]) ||
           (isupper((uint8_t)name[place]) && islower((uint8_t)name[place - 1]));
}

struct bus_port *axi_port_find(struct speller *speller, const struct parts *parts, uint32_t lane)
{
    const struct scope *scope = &speller->hierarchy->scopes[parts->valid->scope];
    int length = bare_stem(parts);
    for (const struct axi_channel *c = axi_channels; c < axi_channels + COUNT_OF(axi_channels);
         c++) {
        struct bus_port port = {AXI4, c->kind, c->role, .scope = parts->valid->scope};
        int start = length - (int)strlen(c->name);
        if (ends_with(parts->valid->folded + parts->lead, length, c->name) &&
            starts_word(parts->valid->name + parts->lead, start))
            return make_port(speller, parts, lane, start, port);
        port.scope = scope->parent;
        if (length == 0 && strcasecmp(scope->name, c->name) == 0)
            return make_port(speller, parts, lane, 0, port);
    }
    return NULL;
}

void bus_ports_group(const struct ports *ports)
{
    struct idmap requests = {0};
    struct port *end = ports->items + ports->count;
    for (struct port *port = ports->items; port && port < end; port++)
        if (port->bus && port->bus->role == REQUEST)
            require_memory(idmap_put(&requests, port->bus->key, port->bus));
    for (struct port *port = ports->items; port && port < end; port++) {
        struct bus_port *request = port->bus ? idmap_get(&requests, port->bus->key) : NULL;
        if (!request) {
            port->bus = NULL;
            continue;
        }
        request->fellows[port->bus->role] = port;
        if (port->bus->role == RESPONSE && port->side != SIDES && !port->is_side_its_own)
            port->side = !port->side;
    }
    for (struct port *port = ports->items; port && port < end; port++)
        if (port->bus && port->bus->role == REQUEST &&
            (port->bus->fellows[REQUEST] != port ||
             (port->bus->protocol == AXI4 && !port->bus->fellows[WRITE_DATA] &&
              !port->bus->fellows[RESPONSE])))
            port->bus = NULL;
    idmap_free(&requests);
}
