/* A design, as it is pieced together from LOOM's files. Elements keep the order of the first file
 * that names them. */
#pragma once

#include "base/app/pool.h"
#include "base/containers/idmap.h"
#include "fabric/trace/design.h"

struct loom_port {
    uint32_t element, number;
};

struct parts {
    struct design design; /* whose arrays are grown by APPEND */
    struct idmap elements_by_id, ports_by_id, channels_by_ports;
    struct pool pool;
};

const char *parts_text(struct parts *parts, const char *text, size_t length);
/* Added, with a kind that is unknown, if it is new. The address holds until the next is added. */
struct element *parts_element(struct parts *parts, uint32_t id);
void parts_add_port(struct parts *parts, uint32_t id, const struct element *element,
                    uint32_t number);
/* The channel between two ports, which is added if it is new; NO_INDEX if either is unknown. */
uint32_t parts_channel(struct parts *parts, uint32_t from_port, uint32_t to_port);
void parts_free(struct parts *parts);

/* Each adds what its file tells. Errors name it. */
bool read_image_json(const char *path, struct parts *parts, struct error *error);
bool read_image_binary(const char *path, struct parts *parts, struct error *error);
bool read_map(const char *path, struct parts *parts, struct error *error);
