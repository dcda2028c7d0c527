/* A storage API as a stream declares it. Readers learn all they need from that, so a new API is a
 * table of counters and its wrappers; CONTRIBUTING.md has the steps. Nothing here allocates. */
#pragma once

#include "storage/record/counter.h"

#include <stddef.h>

/* A call can be the parent only of calls in lower layers. */
enum api_layer {
    LAYER_OBJECTS = 10,
    LAYER_FILE_SYSTEM_CLIENT = 20,
    LAYER_SYSTEM = 30,
    LAYER_PARALLEL = 40,
    LAYER_LIBRARY = 50,
    LAYER_FORMAT = 60,
    LAYER_OUTER_FORMAT = 70, /* one that may be stored in another */
};

struct api {
    const char *name;
    enum api_layer layer;
    const struct counter *counters; /* with none, those of Darshan's module of that name */
    size_t count;
};

extern const struct api fixed_apis[FIXED_APIS];

size_t api_description_size(const struct api *api);
/* Its name, and for each counter a byte of rule, a byte of field and a name. */
void api_describe(const struct api *api, uint8_t *out);
