#include "storage/record/api.h"

#include <string.h>

const struct api fixed_apis[FIXED_APIS] = {
    [API_POSIX] = {"POSIX", .layer = LAYER_SYSTEM},
    [API_STDIO] = {"STDIO", .layer = LAYER_SYSTEM},
    [API_DFS] = {"DFS", .layer = LAYER_FILE_SYSTEM_CLIENT},
    [API_DAOS] = {"DAOS", .layer = LAYER_OBJECTS},
    [API_MPIIO] = {"MPI-IO", .layer = LAYER_PARALLEL},
};

size_t api_description_size(const struct api *api)
{
    size_t size = strlen(api->name) + 1;
    for (size_t i = 0; i < api->count; i++)
        size += 2 + strlen(api->counters[i].name) + 1;
    return size;
}

void api_describe(const struct api *api, uint8_t *out)
{
    char *at = stpcpy((char *)out, api->name) + 1;
    for (size_t i = 0; i < api->count; i++) {
        const struct counter *counter = &api->counters[i];
        *at++ = (char)counter->rule;
        *at++ = (char)counter->field;
        at = stpcpy(at, counter->name) + 1;
    }
}
