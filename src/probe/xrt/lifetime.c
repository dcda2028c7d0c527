#include "probe/xrt/lifetime.h"

#include "probe/core/core.h"
#include "probe/xrt/buffers/addresses.h"
#include "probe/xrt/buffers/look_budget.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/log.h"
#include "probe/xrt/runs/flights.h"

#include <stdlib.h>

enum {
    /* Each new object pays for a look at this many living ones. */
    LOOKS_PER_CREATION = 8,
    /* And a new buffer for a look at this many of the newest holders, and more if it is large. */
    LOOKS_PER_BUFFER = 1024,
    BYTES_PER_LOOK = 256,
};

struct spool *xrt_enter(void)
{
    struct spool *spool = probe_enter();
    if (!spool || log_resume(spool))
        return spool;
    /* In a forked child the parent's objects are dropped unfreed: another thread may have been amid
     * them. */
    registry = (struct registry){.host_ranges.value_size = sizeof(uint64_t)};
    shadows_forget_all();
    addresses_forget_all();
    look_budget_begin();
    struct error error;
    if (log_begin(spool, &error))
        return spool;
    probe_stop(&error);
    probe_leave();
    return NULL;
}

static void forget_address(const void *impl, const struct object *object)
{
    if (idmap_get(&registry.by_impl, (uintptr_t)impl) == object)
        idmap_remove(&registry.by_impl, (uintptr_t)impl);
}

void object_bury(struct object *object)
{
    if (object->link)
        *object->link = object->older;
    if (object->older)
        object->older->link = object->link;
    if (object->kind == EVENT_BUFFER && object->buffer.gave_address)
        addresses_forget(object);
    if (object->kind == EVENT_BUFFER)
        buffer_bury(object);
    else
        log_event((struct event){.kind = EVENT_DESTROY, .object = object->id}, NULL, 0);
    if (object->kind == EVENT_RUN || object->kind == EVENT_RUNLIST)
        work_free(object);
    if (object->kind == EVENT_KERNEL)
        free(object->kernel.parameters);
    if (object->kind == EVENT_DEVICE)
        forget_address(object->legacy_handle, object);
    forget_address(object->watched.impl, object);
    idmap_remove(&registry.by_id, object->id);
    xrt->edge->unwatch(object->watched);
    free(object);
}

static int newest_first(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a < b) - (a > b);
}

static bool note_if_dead(const struct object *object, struct ids *dead)
{
    return xrt->edge->has_died(object->watched) && ids_set(dead, dead->count, object->id);
}

/* As destructors would run: what was made from an object goes before it. */
static void bury_each(struct ids dead)
{
    if (dead.count > 1)
        qsort(dead.items, dead.count, sizeof *dead.items, newest_first);
    for (size_t i = 0; i < dead.count; i++)
        object_bury(object_by_id(dead.items[i]));
    free(dead.items);
}

void objects_bury_dead(void)
{
    struct ids dead = {0};
    size_t position = 0;
    for (const struct object *object; (object = idmap_next(&registry.by_id, &position));)
        note_if_dead(object, &dead);
    bury_each(dead);
    registry.creation_debt = 0;
}

/* A sub-buffer keeps its parent alive, so those of a living holder need no look. */
void objects_make_room(uint64_t size)
{
    struct ids dead = {0};
    uint64_t looks = LOOKS_PER_BUFFER + size / BYTES_PER_LOOK;
    for (struct object *holder = registry.holders; holder && looks-- > 0; holder = holder->older)
        if (note_if_dead(holder, &dead) && holder->kind == EVENT_BUFFER &&
            holder->id == holder->buffer.memory->id)
            for (struct object *sub = holder->buffer.memory->sub_buffers; sub; sub = sub->older)
                note_if_dead(sub, &dead);
    bury_each(dead);
}

struct object *object_add(enum event_kind kind, struct handle handle, size_t weight)
{
    struct object *predecessor = idmap_get(&registry.by_impl, (uintptr_t)handle.impl);
    if (predecessor)
        object_bury(predecessor);
    registry.creation_debt += min_u64(weight, registry.by_id.capacity);
    if (registry.creation_debt * LOOKS_PER_CREATION >= registry.by_id.count)
        objects_bury_dead();

    struct object *object = calloc(1, sizeof *object);
    if (!xrt_require(object != NULL))
        return NULL;
    object->id = ++registry.last_id;
    object->kind = kind;
    if (!xrt_require(idmap_put(&registry.by_id, object->id, object))) {
        free(object);
        return NULL;
    }
    object->watched = xrt->edge->watch(handle);
    if (kind == EVENT_RUN || kind == EVENT_RUNLIST)
        object_link(object, &registry.holders);
    return xrt_require(idmap_put(&registry.by_impl, (uintptr_t)handle.impl, object)) ? object
                                                                                     : NULL;
}
