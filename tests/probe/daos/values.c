/* The object and KV APIs: single values under keys. */
#include "stand_in.h"

enum {
    CLASS_BITS = 0x10001, /* one shard, with no redundancy */
};

struct object *object_of(handle_t object)
{
    const struct handle *handle = handle_find(object, HANDLE_OBJECT);
    return handle ? handle->target : NULL;
}

int object_submit(handle_t object, struct request request, event_t *event)
{
    request.object = object_of(object);
    return request.object ? submit(request, event) : -DER_NO_HDL;
}

static bool is_equal(iov_t a, iov_t b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static iov_t copy_of(iov_t original)
{
    iov_t copy = {malloc(original.size + 1), original.size, original.size};
    if (!copy.data)
        abort();
    if (original.size)
        memcpy(copy.data, original.data, original.size);
    return copy;
}

static iov_t key_of(const char *text)
{
    return (iov_t){(void *)text, strlen(text), strlen(text)};
}

static struct value *value_at(const struct object *object, iov_t key, iov_t inner_key)
{
    struct value *value = object->values;
    while (value && !(is_equal(value->key, key) && is_equal(value->inner_key, inner_key)))
        value = value->next;
    return value;
}

static void put(struct object *object, iov_t key, iov_t inner_key, iov_t content)
{
    struct value *value = value_at(object, key, inner_key);
    if (!value) {
        if (!(value = malloc(sizeof *value)))
            abort();
        *value = (struct value){object->values, copy_of(key), copy_of(inner_key), {0}};
        object->values = value;
    }
    free(value->content.data);
    value->content = copy_of(content);
}

/* With no room, gives only the size. */
static int get(const struct value *value, void *room, uint64_t capacity, uint64_t *size)
{
    *size = value ? value->content.size : 0;
    if (room && *size > capacity)
        return -DER_REC2BIG;
    if (room && value)
        memcpy(room, value->content.data, *size);
    return 0;
}

/* NULL stands for every key. */
static void drop(struct object *object, const iov_t *key)
{
    for (struct value **link = &object->values, *value; (value = *link);) {
        if (key && !is_equal(value->key, *key)) {
            link = &value->next;
            continue;
        }
        *link = value->next;
        free(value->key.data);
        free(value->inner_key.data);
        free(value->content.data);
        free(value);
    }
}

int object_clear(const struct request *request)
{
    drop(request->object, NULL);
    request->object->cell_count = 0;
    return 0;
}

int daos_obj_generate_oid2(handle_t container, oid_t *id, int type, uint32_t class, uint16_t hints,
                           uint32_t more)
{
    (void)container, (void)class, (void)hints, (void)more;
    id->high = (uint64_t)type << 56 | (uint64_t)CLASS_BITS << 32 | (uint32_t)id->high;
    return 0;
}

__attribute__((
    visibility("default"),
    alias("daos_obj_generate_oid2"))) __typeof__(daos_obj_generate_oid2) daos_obj_generate_oid;

int daos_obj_open(handle_t container, oid_t id, unsigned mode, handle_t *object, event_t *event)
{
    (void)mode;
    return object_open(container, id, object, event);
}

int daos_obj_close(handle_t object, event_t *event)
{
    return handle_close(object, HANDLE_OBJECT, event);
}

static int fetch(const struct request *request)
{
    iod_t *iods = request->pointers[1];
    const sgl_t *lists = request->pointers[2];
    int result = 0;
    for (uint64_t i = 0; i < request->number && result == 0; i++) {
        iov_t room = lists ? *lists[i].items : (iov_t){0};
        result = get(value_at(request->object, *(iov_t *)request->pointers[0], iods[i].key),
                     room.data, room.capacity, &iods[i].size);
    }
    return result;
}

int daos_obj_fetch(handle_t object, handle_t tx, uint64_t flags, iov_t *key, unsigned count,
                   iod_t *iods, sgl_t *lists, void *maps, event_t *event)
{
    (void)tx, (void)flags, (void)maps;
    if (!key || !iods)
        return -DER_INVAL;
    return object_submit(
        object, (struct request){fetch, .pointers = {key, iods, lists}, .number = count}, event);
}

static int update(const struct request *request)
{
    const iod_t *iods = request->pointers[1];
    const sgl_t *lists = request->pointers[2];
    for (uint64_t i = 0; i < request->number; i++)
        put(request->object, *(iov_t *)request->pointers[0], iods[i].key,
            (iov_t){lists[i].items->data, 0, iods[i].size});
    return 0;
}

int daos_obj_update(handle_t object, handle_t tx, uint64_t flags, iov_t *key, unsigned count,
                    iod_t *iods, sgl_t *lists, event_t *event)
{
    (void)tx, (void)flags;
    if (!key || !iods || !lists)
        return -DER_INVAL;
    return object_submit(
        object, (struct request){update, .pointers = {key, iods, lists}, .number = count}, event);
}

int daos_obj_punch(handle_t object, handle_t tx, uint64_t flags, event_t *event)
{
    (void)tx, (void)flags;
    return object_submit(object, (struct request){.run = object_clear}, event);
}

static int punch_keys(const struct request *request)
{
    for (uint64_t i = 0; i < request->number; i++)
        drop(request->object, (const iov_t *)request->pointers[0] + i);
    return 0;
}

int daos_obj_punch_dkeys(handle_t object, handle_t tx, uint64_t flags, unsigned count, iov_t *keys,
                         event_t *event)
{
    (void)tx, (void)flags;
    return object_submit(object, (struct request){punch_keys, .pointers = {keys}, .number = count},
                         event);
}

int daos_kv_open(handle_t container, oid_t id, unsigned mode, handle_t *store, event_t *event)
{
    (void)mode;
    return object_open(container, id, store, event);
}

int daos_kv_close(handle_t store, event_t *event)
{
    return handle_close(store, HANDLE_OBJECT, event);
}

static int put_value(const struct request *request)
{
    put(request->object, key_of(request->pointers[0]), (iov_t){0},
        (iov_t){request->pointers[1], 0, request->number});
    return 0;
}

int daos_kv_put(handle_t store, handle_t tx, uint64_t flags, const char *key, uint64_t size,
                const void *value, event_t *event)
{
    (void)tx, (void)flags;
    return object_submit(
        store,
        (struct request){put_value, .pointers = {(void *)key, (void *)value}, .number = size},
        event);
}

static int get_value(const struct request *request)
{
    uint64_t *size = request->pointers[1];
    return get(value_at(request->object, key_of(request->pointers[0]), (iov_t){0}),
               request->pointers[2], *size, size);
}

int daos_kv_get(handle_t store, handle_t tx, uint64_t flags, const char *key, uint64_t *size,
                void *value, event_t *event)
{
    (void)tx, (void)flags;
    if (!size)
        return -DER_INVAL;
    return object_submit(store, (struct request){get_value, .pointers = {(void *)key, size, value}},
                         event);
}

static int remove_value(const struct request *request)
{
    iov_t key = key_of(request->pointers[0]);
    drop(request->object, &key);
    return 0;
}

int daos_kv_remove(handle_t store, handle_t tx, uint64_t flags, const char *key, event_t *event)
{
    (void)tx, (void)flags;
    return object_submit(store, (struct request){remove_value, .pointers = {(void *)key}}, event);
}

static int list_keys(const struct request *request)
{
    uint32_t *count = request->pointers[0], room = *count;
    key_size_t *sizes = request->pointers[1];
    sgl_t *list = request->pointers[2];
    iov_t *out = list->items;
    list->filled_count = 1;
    out->size = *count = 0;
    for (const struct value *value = request->object->values;
         value && *count < room && out->size + value->key.size <= out->capacity;
         value = value->next) {
        memcpy((char *)out->data + out->size, value->key.data, value->key.size);
        out->size += sizes[(*count)++].size = value->key.size;
    }
    return 0;
}

int daos_kv_list(handle_t store, handle_t tx, uint32_t *count, key_size_t *sizes, sgl_t *list,
                 anchor_t *anchor, event_t *event)
{
    (void)tx, (void)anchor;
    return object_submit(store, (struct request){list_keys, .pointers = {count, sizes, list}},
                         event);
}

// NOLINTBEGIN(readability-non-const-parameter): DAOS's prototype
/* As with no filters, and no values asked for: it gives every key. */
int daos_pipeline_run(handle_t container, handle_t object, void *pipeline, handle_t tx,
                      uint64_t flags, iov_t *key, uint32_t *iod_count, iod_t *iods,
                      anchor_t *anchor, uint32_t *count, key_size_t *sizes, sgl_t *keys,
                      sgl_t *values, uint64_t *value_sizes, sgl_t *sums, void *statistics,
                      event_t *event)
{
    (void)container, (void)pipeline, (void)tx, (void)flags, (void)key, (void)iod_count, (void)iods;
    (void)anchor, (void)values, (void)value_sizes, (void)sums, (void)statistics;
    return object_submit(object, (struct request){list_keys, .pointers = {count, sizes, keys}},
                         event);
}
// NOLINTEND(readability-non-const-parameter)

/* Updates do not wait for the commit here. */
static int do_nothing(const struct request *request)
{
    (void)request;
    return 0;
}

int daos_tx_open(handle_t container, handle_t *tx, uint64_t flags, event_t *event)
{
    (void)flags;
    *tx = handle_open(HANDLE_TRANSACTION, container, NULL);
    return submit((struct request){do_nothing, .is_immediate = true}, event);
}

int daos_tx_commit(handle_t tx, event_t *event)
{
    return handle_find(tx, HANDLE_TRANSACTION) ? submit((struct request){.run = do_nothing}, event)
                                               : -DER_NO_HDL;
}

int daos_tx_close(handle_t tx, event_t *event)
{
    return handle_close(tx, HANDLE_TRANSACTION, event);
}
