#include "probe/xrt/objects.h"

#include "probe/core/core.h"

#include <stdlib.h>

struct registry registry;

void xrt_lack_memory(void)
{
    probe_stop(&(struct error){"out of memory"});
}

void object_link(struct object *object, struct object **list)
{
    object->link = list;
    object->older = *list;
    if (object->older)
        object->older->link = &object->older;
    *list = object;
}

struct object *object_find(struct handle handle, enum event_kind kind)
{
    struct object *object = idmap_get(&registry.by_impl, (uintptr_t)handle.impl);
    return object && object->kind == kind && !xrt->edge->has_died(object->watched) ? object : NULL;
}

struct object *object_by_id(uint64_t id)
{
    return idmap_get(&registry.by_id, id);
}

struct object *object_used(const struct call *call, struct handle handle, enum event_kind kind)
{
    struct object *object = object_find(handle, kind);
    if (!object)
        probe_gap("%s was given an object whose making was not recorded", call->hook->name);
    return object;
}

uint64_t id_of(const struct object *object)
{
    return object ? object->id : 0;
}

uint64_t owner_id(const struct call *call)
{
    const struct object *context = object_find(call->owner, EVENT_CONTEXT);
    return id_of(context ? context : object_used(call, call->owner, EVENT_DEVICE));
}

bool ids_set(struct ids *ids, size_t position, uint64_t id)
{
    if (position >= ids->capacity) {
        size_t capacity = position * 2 + 4;
        uint64_t *items = reallocarray(ids->items, capacity, sizeof *items);
        if (!xrt_require(items))
            return false;
        ids->items = items;
        ids->capacity = capacity;
    }
    while (ids->count <= position)
        ids->items[ids->count++] = 0;
    ids->items[position] = id;
    return true;
}
