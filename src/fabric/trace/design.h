/* The hardware that a trace is about, and the kernel that is mapped on it. A producer gives what it
 * knows: only the elements are required. The values here are part of the file format. */
#pragma once

#include "base/containers/allocations.h"
#include "base/containers/bytes.h"
#include "base/cursor.h"

#define NO_INDEX UINT32_MAX

enum element_kind {
    ELEMENT_INPUT,
    ELEMENT_OUTPUT,
    ELEMENT_UNIT,
    ELEMENT_SWITCH,
    ELEMENT_TEMPORAL_SWITCH,
    ELEMENT_ADD_TAG,
    ELEMENT_MAP_TAG,
    ELEMENT_DELETE_TAG,
    ELEMENT_FIFO,
    ELEMENT_MEMORY,
    ELEMENT_MEMORY_PORT,
    ELEMENT_TEMPORAL_PE,
    ELEMENT_UNKNOWN,
    ELEMENT_KINDS,
};

/* As in LOOM's traces. */
extern const char *const element_kind_names[ELEMENT_KINDS];

enum side {
    INPUTS,
    OUTPUTS,
    SIDES,
};

/* A node of the hardware. A number that does not apply, or is not known, is NO_INDEX. */
struct element {
    uint32_t id, kind;
    uint32_t has_own_states; /* else a block's channels tell them */
    uint32_t row, column;
    uint32_t ordinal; /* among the inputs, or the outputs */
    uint32_t latency;
    uint32_t depth; /* of a FIFO; for a port, the requests that may be outstanding */
    const char *name, *component, *operation;

    /* Derived: its channels, by port. */
    uint32_t *channels[SIDES], channel_count[SIDES];
};

/* Joins two ports by valid and ready. Either end may lie outside the design. */
struct channel {
    uint32_t from, from_port, to, to_port;
    uint32_t feeder;   /* from a switch: the channel that crosses over to this one */
    uint32_t capacity; /* of the buffer that drives it */
    const char *name;  /* derived, if it is empty */

    /* Derived: the first kernel edge that is routed over it, and all as text. */
    uint32_t edge;
    const char *edges;
    bool is_name_derived;

    /* What a waveform tells besides; else 0. */
    uint32_t width;     /* of its data, in bits */
    uint32_t clock;     /* among the design's */
    uint32_t is_strobe; /* its valid is meant to wait for its ready, as a FIFO's `write` is */
    uint32_t is_direction_guessed;
};

enum protocol {
    NO_PROTOCOL,
    AXI4,
    AXI_LITE,
    APB,
    WISHBONE,
    AVALON,
    PROTOCOLS,
};

extern const char *const protocol_names[PROTOCOLS];

enum bus_role {
    REQUEST,
    WRITE_DATA,
    RESPONSE,
    BUS_ROLES,
};

enum bus_kind {
    READS,
    WRITES,
    READS_AND_WRITES,
    BUS_KINDS,
};

extern const char *const bus_kind_names[BUS_KINDS];

/* A channel of requests, and those that go with it. Where reads and writes have channels of their
 * own, they are two buses of one name. */
struct bus_link {
    uint32_t protocol, kind;
    uint32_t has_ids, has_addresses;
    uint32_t beat_bytes;          /* 0 if the data was not dumped */
    uint32_t channels[BUS_ROLES]; /* NO_INDEX for one that it lacks */
    const char *name;
};

struct graph_node {
    uint32_t element; /* NO_INDEX for a constant */
    const char *name, *operation;
};

struct graph_edge {
    uint32_t from, to, operand, result;
    uint32_t first_step, step_count; /* its route, among the design's steps */
};

struct design_sizes {
    uint32_t elements, channels, nodes, edges, steps;
};

struct design {
    uint32_t rows, columns; /* of the grid that the elements lie on, or 0 */
    struct design_sizes count;
    const char *kernel, *settings;

    struct element *elements;
    struct channel *channels;
    struct graph_node *nodes;
    struct graph_edge *edges;
    uint32_t *steps; /* channels */

    uint32_t bus_count, clock_count;
    struct bus_link *buses;
    const char **clocks; /* none unless there are several; the first counts the cycles */
    struct allocations allocations;
};

/* Makes room for so many of each part, and counts none yet. Free it whether this fails or not. */
bool design_create(struct design *design, struct design_sizes room, struct error *error);
/* These give a new part with nothing known of it. */
struct element *design_add_element(struct design *design, enum element_kind kind);
struct channel *design_add_channel(struct design *design);
/* For a producer that knows no ports: numbers each element's in the order of the channels. */
void design_number_ports(struct design *design);
/* Checks the indexes, and derives the rest. */
bool design_finish(struct design *design, struct error *error);
void design_free(struct design *design);

void design_encode(const struct design *design, struct bytes *out);
bool design_decode(struct cursor content, struct design *design, struct error *error);

/* The element's channel at that port, or NULL. */
const struct channel *design_channel_at(const struct design *design, const struct element *element,
                                        enum side side, uint32_t port);

/* No master asks so often without ever waiting for an answer, unless the port is only a copy of one
 * that is in use, and its answers are tied off. */
static inline bool is_unconnected(const struct design *design, const struct bus_link *bus,
                                  uint64_t requests, uint64_t answers)
{
    return answers == 0 && requests > 256 && bus->channels[RESPONSE] != NO_INDEX &&
           design->channels[bus->channels[RESPONSE]].from == NO_INDEX;
}

static inline const char *request_noun(const struct bus_link *bus)
{
    return bus->kind == READS_AND_WRITES ? "request" : bus_kind_names[bus->kind];
}

/* The element that takes from the channel, for INPUTS, or that gives to it. */
static inline uint32_t end_of(const struct channel *channel, enum side side)
{
    return side == INPUTS ? channel->to : channel->from;
}

/* Whether a FIFO's name can stand as it is in a fabric's file and on a command line. Otherwise its
 * number does. */
bool is_setting_key(const char *name);

static inline bool is_switch(const struct element *element)
{
    return element->kind == ELEMENT_SWITCH || element->kind == ELEMENT_TEMPORAL_SWITCH;
}

/* It only passes tokens on. */
static inline bool is_wiring(const struct element *element)
{
    return element->kind >= ELEMENT_SWITCH && element->kind <= ELEMENT_FIFO;
}
