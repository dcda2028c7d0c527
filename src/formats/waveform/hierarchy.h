/* What a VCD declares: scopes, the variables in them, and the signals that those are names of. */
#pragma once

#include "base/app/pool.h"
#include "base/containers/idmap.h"
#include "fabric/trace/design.h"
#include "formats/waveform/vcd_text.h"

enum {
    ROOT = 0, /* the scope with no name, and Verilator's TOP */
    NO_SIGNAL = 0,
    ALWAYS_HIGH = 1,
    ID_DIGITS = '~' - ' ' + 1,
    SHORT_ID = 3,
};

struct scope {
    const char *name;
    uint32_t parent, depth;
    uint32_t module; /* itself; or for an interface, a struct or a block, the module around it */
};

struct variable {
    const char *name, *folded; /* with any index, and no range; the latter in lower case */
    uint32_t scope, signal;
    int32_t left, right; /* its range */
    bool is_register;
};

struct signal {
    uint32_t width; /* 0 unless it has bits */
    bool has_changed;
    uint64_t *words; /* NULL unless it is watched: see vcd_scan.h */
};

/* One bit of a signal. */
struct tap {
    uint32_t signal, bit;
    bool is_inverted;
};

struct field {
    uint32_t signal, low, width;
};

struct hierarchy {
    struct scope *scopes;
    struct variable *variables; /* by scope, and then by folded name */
    struct signal *signals;
    size_t scope_count, variable_count, signal_count;
    char timescale[32];

    uint32_t *by_short_id, *by_ending;
    struct idmap by_long_id;
    struct pool pool;
};

/* Reads up to the end of the definitions. Free it whether this fails or not. */
bool hierarchy_read(struct hierarchy *hierarchy, struct vcd_text *text, struct error *error);
void hierarchy_free(struct hierarchy *hierarchy);

uint32_t *hierarchy_long_id(const struct hierarchy *hierarchy, struct word id);

/* Where the id's signal is noted; for a long one that is not declared, NULL. */
static inline uint32_t *hierarchy_id(const struct hierarchy *hierarchy, struct word id)
{
    size_t place = 0;
    for (size_t i = 0; i < id.size; i++) {
        if (i == SHORT_ID || (uint8_t)id.text[i] > '~')
            return hierarchy_long_id(hierarchy, id);
        place = place * ID_DIGITS + (size_t)(id.text[i] - ' ');
    }
    return &hierarchy->by_short_id[place];
}

static inline uint32_t width_of(const struct hierarchy *hierarchy, const struct variable *variable)
{
    return hierarchy->signals[variable->signal].width;
}
