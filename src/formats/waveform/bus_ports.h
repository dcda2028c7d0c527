/* The ports that are channels of a bus, and the signals that say what is asked and answered there.
 */
#pragma once

#include "formats/waveform/port.h"
#include "formats/waveform/signal_names.h"

enum bus_field {
    FIELD_ID,
    FIELD_ADDRESS,
    FIELD_LENGTH,
    FIELD_SIZE,
    FIELD_LAST,
    FIELD_STROBE,
    FIELD_DATA,
    FIELD_WRITE,
    BUS_FIELDS,
};

/* For one whose signals have no name but those of the protocol. */
extern const char *const default_bus_names[PROTOCOLS];

struct bus_port {
    enum protocol protocol;
    enum bus_kind kind;
    enum bus_role role;
    uint32_t scope;
    const char *name; /* of the bus, within that scope */
    uint64_t key;     /* the same for the ports of one bus */
    struct field fields[BUS_FIELDS];
    const struct port *fellows[BUS_ROLES]; /* of a request: the ports of its bus, or NULL */
};

/* These last as long as the hierarchy. */
struct bus_port *bus_port_find(struct speller *speller, const struct parts *parts, uint32_t lane,
                               enum protocol protocol, enum bus_kind kind, enum bus_role role);
/* NULL unless its stem ends in the name of one of AXI's channels. */
struct bus_port *axi_port_find(struct speller *speller, const struct parts *parts, uint32_t lane);

/* Finds each request's fellows, and turns answers round. A port that has only the name of one of
 * AXI's channels, and none of the others beside it, becomes a plain one. */
void bus_ports_group(const struct ports *ports);
