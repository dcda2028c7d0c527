/* The one pool, its containers, and the handles of all things. */
#include "stand_in.h"

#include <stdio.h>
#include <sys/random.h>

enum {
    MAX_HANDLES = 1 << 16,
};

static const uuid_bytes pool_uuid = {0xd0, 0xe9, 0x3d, 0x4c, 0xfc, 0x99, 0x46, 0x57,
                                     0x96, 0xa8, 0xfb, 0x9f, 0xa4, 0xf4, 0x30, 0x73};
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct handle handles[MAX_HANDLES];
static struct container *containers;

void d_srand(long seed)
{
    (void)seed;
}

handle_t handle_open(enum handle_kind kind, handle_t parent, void *target)
{
    static handle_t latest;
    pthread_mutex_lock(&lock);
    while (handles[++latest % MAX_HANDLES].kind != HANDLE_FREE)
        continue;
    handle_t number = latest;
    handles[number % MAX_HANDLES] = (struct handle){kind, number, parent, target};
    pthread_mutex_unlock(&lock);
    return number;
}

struct handle *handle_find(handle_t number, enum handle_kind kind)
{
    struct handle *handle = &handles[number % MAX_HANDLES];
    return handle->kind == kind && handle->number == number ? handle : NULL;
}

int handle_close(handle_t number, enum handle_kind kind, event_t *event)
{
    struct handle *handle = handle_find(number, kind);
    if (!handle)
        return -DER_NO_HDL;
    for (size_t i = 0; kind == HANDLE_POOL && i < MAX_HANDLES; i++)
        if (handles[i].kind == HANDLE_CONTAINER && handles[i].parent == number)
            return -DER_BUSY;
    handle->kind = HANDLE_FREE;
    return event ? submit((struct request){.is_immediate = true}, event) : 0;
}

/* Counts as a call to the server: the program can print how many there were. */
__attribute__((visibility("default"))) _Atomic unsigned stand_in_queries;

static int tell_uuid(const struct request *request)
{
    stand_in_queries++;
    if (request->pointers[0])
        memcpy(request->pointers[0], request->pointers[1], sizeof(uuid_bytes));
    return 0;
}

int daos_pool_connect2(const char *label, const char *system, unsigned flags, handle_t *pool,
                       void *info, event_t *event)
{
    (void)system, (void)flags;
    if (strcmp(label, "pool") != 0)
        return -DER_NONEXIST;
    *pool = handle_open(HANDLE_POOL, 0, NULL);
    return submit((struct request){tell_uuid, .pointers = {info, (void *)pool_uuid}}, event);
}

int daos_pool_disconnect(handle_t pool, event_t *event)
{
    return handle_close(pool, HANDLE_POOL, event);
}

int daos_pool_query(handle_t pool, void *ranks, void *info, void *properties, event_t *event)
{
    (void)ranks, (void)properties;
    if (!handle_find(pool, HANDLE_POOL))
        return -DER_NO_HDL;
    return submit((struct request){tell_uuid, .pointers = {info, (void *)pool_uuid}}, event);
}

int daos_pool_local2global(handle_t pool, iov_t *shared)
{
    uint32_t content[16] = {0x16da0386};
    memcpy(content + 2, pool_uuid, sizeof pool_uuid);
    return handle_find(pool, HANDLE_POOL) ? share(shared, content, sizeof content) : -DER_NO_HDL;
}

static struct container *container_named(const char *label)
{
    struct container *container = containers;
    while (container && strcmp(container->label, label) != 0)
        container = container->next;
    return container;
}

static struct container *add_container(const char *label)
{
    struct container *container = calloc(1, sizeof *container);
    if (!container || getrandom(container->uuid, sizeof container->uuid, 0) < 0)
        abort();
    snprintf(container->label, sizeof container->label, "%s", label);
    container->next = containers;
    return containers = container;
}

uint64_t stand_in_space(handle_t container)
{
    const struct container *found = handle_find(container, HANDLE_CONTAINER)->target;
    uint64_t bytes = 0;
    for (const struct object *object = found->objects; object; object = object->next)
        bytes += object->cell_count * object->cell_size;
    return bytes;
}

handle_t stand_in_adopt(handle_t pool, const uuid_bytes uuid)
{
    struct container *container = add_container("");
    memcpy(container->uuid, uuid, sizeof container->uuid);
    return handle_open(HANDLE_CONTAINER, pool, container);
}

int daos_cont_create_with_label(handle_t pool, const char *label, void *properties, uuid_bytes uuid,
                                event_t *event)
{
    (void)properties;
    if (!handle_find(pool, HANDLE_POOL))
        return -DER_NO_HDL;
    if (container_named(label))
        return -DER_EXIST;
    return submit((struct request){tell_uuid, .pointers = {uuid, add_container(label)->uuid}},
                  event);
}

int daos_cont_destroy2(handle_t pool, const char *label, int force, event_t *event)
{
    (void)pool, (void)force;
    struct container *container = container_named(label);
    if (!container)
        return -DER_NONEXIST;
    *container->label = 0;
    return submit((struct request){0}, event);
}

static int open_container(const struct request *request)
{
    struct container *container = container_named(request->pointers[1]);
    if (!container)
        return -DER_NONEXIST;
    *(handle_t *)request->pointers[2] = handle_open(HANDLE_CONTAINER, request->number, container);
    return tell_uuid(&(struct request){.pointers = {request->pointers[0], container->uuid}});
}

int daos_cont_open2(handle_t pool, const char *label, unsigned flags, handle_t *container,
                    void *info, event_t *event)
{
    (void)flags;
    if (!handle_find(pool, HANDLE_POOL))
        return -DER_NO_HDL;
    return submit((struct request){open_container, .pointers = {info, (void *)label, container},
                                   .number = pool},
                  event);
}

int daos_cont_close(handle_t container, event_t *event)
{
    return handle_close(container, HANDLE_CONTAINER, event);
}

int dc_cont_hdl2uuid(handle_t container, uuid_bytes handle_uuid, uuid_bytes uuid)
{
    const struct handle *handle = handle_find(container, HANDLE_CONTAINER);
    if (handle && handle_uuid)
        memset(handle_uuid, 0, sizeof(uuid_bytes));
    if (handle && uuid)
        memcpy(uuid, ((struct container *)handle->target)->uuid, sizeof(uuid_bytes));
    return handle ? 0 : -DER_NO_HDL;
}

handle_t dc_cont_hdl2pool_hdl(handle_t container)
{
    const struct handle *handle = handle_find(container, HANDLE_CONTAINER);
    return handle ? handle->parent : 0;
}

int daos_cont_query(handle_t container, void *info, void *properties, event_t *event)
{
    (void)properties;
    const struct handle *handle = handle_find(container, HANDLE_CONTAINER);
    if (!handle)
        return -DER_NO_HDL;
    return submit(
        (struct request){tell_uuid, .pointers = {info, ((struct container *)handle->target)->uuid}},
        event);
}

int object_open(handle_t container_handle, oid_t id, handle_t *made, event_t *event)
{
    const struct handle *handle = handle_find(container_handle, HANDLE_CONTAINER);
    if (!handle)
        return -DER_NO_HDL;
    struct container *container = handle->target;
    pthread_mutex_lock(&lock);
    struct object *object = container->objects;
    while (object && (object->id.low != id.low || object->id.high != id.high))
        object = object->next;
    if (!object) {
        if (!(object = malloc(sizeof *object)))
            abort();
        *object = (struct object){container->objects, id, .lock = PTHREAD_MUTEX_INITIALIZER};
        container->objects = object;
    }
    pthread_mutex_unlock(&lock);
    *made = handle_open(HANDLE_OBJECT, container_handle, object);
    return event ? submit((struct request){.is_immediate = true}, event) : 0;
}

/* DAOS's headers turn the plain names into those with a 2. */
#define ALSO_PLAIN(name)                                                                           \
    __attribute__((visibility("default"), alias(#name "2"))) __typeof__(name##2)(name)
ALSO_PLAIN(daos_pool_connect);
ALSO_PLAIN(daos_cont_open);
ALSO_PLAIN(daos_cont_destroy);
