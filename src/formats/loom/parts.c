#include "formats/loom/parts.h"

#include "base/app/alloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

const char *parts_text(struct parts *parts, const char *text, size_t length)
{
    return pool_copy(&parts->pool, length ? text : "", length);
}

/* The maps hold 1 + an index. */
struct element *parts_element(struct parts *parts, uint32_t id)
{
    struct design *design = &parts->design;
    uintptr_t place = (uintptr_t)idmap_get(&parts->elements_by_id, id);
    if (place)
        return &design->elements[place - 1];
    design->elements = xextend(design->elements, design->count.elements, sizeof *design->elements);
    struct element *element = design_add_element(design, ELEMENT_UNKNOWN);
    char name[24];
    element->name = parts_text(parts, name, (size_t)sprintf(name, "node_%" PRIu32, id));
    element->id = id;
    require_memory(
        idmap_put(&parts->elements_by_id, id, (void *)(uintptr_t)design->count.elements));
    return element;
}

void parts_add_port(struct parts *parts, uint32_t id, const struct element *element,
                    uint32_t number)
{
    struct loom_port port = {(uint32_t)(element - parts->design.elements), number};
    require_memory(idmap_put(&parts->ports_by_id, id, pool_copy(&parts->pool, &port, sizeof port)));
}

uint32_t parts_channel(struct parts *parts, uint32_t from_port, uint32_t to_port)
{
    struct design *design = &parts->design;
    const struct loom_port *from = idmap_get(&parts->ports_by_id, from_port),
                           *to = idmap_get(&parts->ports_by_id, to_port);
    uint64_t key = (uint64_t)from_port << 32 | to_port;
    uintptr_t place = (uintptr_t)idmap_get(&parts->channels_by_ports, key);
    if (place || !from || !to)
        return (uint32_t)(place - 1);
    design->channels = xextend(design->channels, design->count.channels, sizeof *design->channels);
    struct channel *channel = design_add_channel(design);
    channel->from = from->element;
    channel->from_port = from->number;
    channel->to = to->element;
    channel->to_port = to->number;
    require_memory(
        idmap_put(&parts->channels_by_ports, key, (void *)(uintptr_t)design->count.channels));
    return design->count.channels - 1;
}

void parts_free(struct parts *parts)
{
    struct design *design = &parts->design;
    free(design->elements);
    free(design->channels);
    free(design->nodes);
    free(design->edges);
    free(design->steps);
    design_free(design);
    idmap_free(&parts->elements_by_id);
    idmap_free(&parts->ports_by_id);
    idmap_free(&parts->channels_by_ports);
    pool_free(&parts->pool);
}
