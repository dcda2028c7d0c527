#include "probe/daos/identity.h"

#include "probe/maps/handles.h"
#include "storage/record/record_id.h"

#include <stdlib.h>
#include <string.h>

static struct handle_map containers_by_handle;
static struct trie containers;

int daos_ask(struct real *function, word a, word b, word c)
{
    int saved_errno = errno;
    if (!function->function) /* DAOS is loaded by now, so what it lacks is not looked for again */
        function->function = real_find(function);
    int result = (int)function->function(a, b, c);
    errno = saved_errno;
    return result;
}

/* Before 2.8 the UUID can only be had from the form in which a handle is passed to others. */
static void ask_pool(word pool, uint64_t uuid[2])
{
    static struct real get_uuid = {.name = "dc_pool_hdl2uuid"},
                       share = {.name = "daos_pool_local2global"};
    struct buffer shared = {0};
    if (daos_ask(&get_uuid, pool, 0, (word)uuid) == 0 ||
        daos_ask(&share, pool, (word)&shared, 0) != 0 ||
        shared.capacity < sizeof(struct shared_pool))
        return;
    struct shared_pool *start = shared.data = calloc(1, shared.capacity);
    shared.size = shared.capacity;
    if (start && daos_ask(&share, pool, (word)&shared, 0) == 0 && start->magic == SHARED_POOL_MAGIC)
        memcpy(uuid, start->uuid, sizeof start->uuid);
    free(start);
}

const struct container *container_of_handle(word handle)
{
    static struct real get_uuid = {.name = "dc_cont_hdl2uuid"},
                       get_pool = {.name = "dc_cont_hdl2pool_hdl"};
    static const struct container unknown;
    struct container *container = handle_get(&containers_by_handle, handle);
    uint64_t uuids[OBJECT_HIGH] = {0};
    if (container || !handle ||
        daos_ask(&get_uuid, handle, 0, (word)(uuids + OBJECT_CONTAINER)) != 0)
        return container ? container : &unknown;
    int saved_errno = errno;
    word pool = (word)real_function(&get_pool)(handle);
    if (pool != (word)-1)
        ask_pool(pool, uuids + OBJECT_POOL);
    errno = saved_errno;
    container = trie_get(&containers, record_id_of(uuids, sizeof uuids), sizeof *container);
    if (!container)
        return &unknown;
    memcpy(container->uuids, uuids, sizeof uuids);
    handle_put(&containers_by_handle, handle, container);
    return container;
}

void container_forget(word handle)
{
    handle_remove(&containers_by_handle, handle);
}

struct io_file *object_in(const struct container *container, struct object_id id)
{
    const uint64_t *uuids = container->uuids;
    uint64_t key[] = {uuids[0], uuids[1], uuids[2], uuids[3], id.low, id.high};
    return file_of_object(
        record_id_of(key, sizeof key),
        (const uint64_t[OBJECT_FACTS]){uuids[0], uuids[1], uuids[2], uuids[3], id.high, id.low});
}

void object_learn_shape(struct io_file *file, uint64_t cell_size, uint64_t chunk_size)
{
    if (!file->object || file->object->facts[OBJECT_CELL_SIZE])
        return;
    file->object->facts[OBJECT_CHUNK_SIZE] = chunk_size;
    file->object->facts[OBJECT_CELL_SIZE] = cell_size;
    file->announced_in = 0;
}
