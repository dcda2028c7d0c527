/* The options that several commands have for cycle traces. Each macro makes consecutive rows. */
#pragma once

#include "cli/common/command.h"
#include "fabric/analysis/survey.h"
#include "sim/map/mesh.h"

struct input;

// clang-format off
#define FILTER_OPTIONS                                                                             \
    {"window", 0, "A-B", "only these cycles", NULL},                                               \
    {"node", 0, "NODE,...", "only these nodes, by name, pattern or id", NULL},                     \
    {"kind", 0, "KIND,...", "only these events: fire, stall_in, route...", NULL},                  \
    {"sample", 0, "[K/]N", "only the first K of every N cycles", NULL}
#define INVOCATION_OPTIONS                                                                         \
    {"invocation", 0, "N", "only this invocation of the fabric", NULL},                            \
    {"frame", 0, "N", "only the invocations of this frame", NULL}
#define MESH_OPTIONS                                                                               \
    {"fabric", 0, "FILE", "by default, one that fits the kernel", NULL},                           \
    {"set", 0, "SECTION.KEY=N", "change one of the fabric's settings", NULL},                      \
    {"seed", 0, "N", "for the mapper, jitter and random inputs; by default 1", NULL}
// clang-format on

enum {
    FILTER_OPTION_COUNT = 4,
    INVOCATION_OPTION_COUNT = 2,
    MESH_OPTION_COUNT = 3,
};

/* `first` is the first of the rows. */
bool has_any_option(const struct arguments *arguments, size_t first, size_t count);
/* The filter's list of nodes lasts until the program ends. */
bool option_filter(const struct arguments *arguments, size_t first, struct filter *filter,
                   struct error *error);
/* Free the mesh whether this fails or not. */
bool option_mesh(const struct arguments *arguments, size_t first, struct mesh *mesh,
                 struct error *error);
/* Narrows the input's fabric. Fails if that leaves nothing, or there was nothing. */
bool option_invocations(const struct arguments *arguments, size_t first, struct input *input,
                        struct error *error);

/* Reads FILTER_OPTIONS and the INVOCATION_OPTIONS after them. With none given, the input need have
 * no cycles. */
bool option_cycles(const struct arguments *arguments, size_t first, struct input *input,
                   struct filter *filter, struct error *error);

/* Fails if the filter names a node that none of the designs has. */
bool check_nodes_exist(const struct filter *filter, const struct fabric_survey *survey,
                       struct error *error);

/* For the software device in this process's children. `cycles` is the row of that flag, which is
 * followed by MESH_OPTIONS. */
bool option_device_cycles(const struct arguments *arguments, size_t cycles, struct error *error);
