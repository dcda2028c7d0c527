/* The array API. */
#include "stand_in.h"

struct shared_array {
    uint32_t magic, mode;
    oid_t id;
    uint64_t cell_size, chunk_size;
};

static int open_array(handle_t container, oid_t id, uint64_t cell_size, uint64_t chunk_size,
                      handle_t *array, event_t *event)
{
    int result = object_open(container, id, array, NULL);
    if (result != 0)
        return result;
    object_of(*array)->cell_size = cell_size;
    object_of(*array)->chunk_size = chunk_size;
    return event ? submit((struct request){.is_immediate = true}, event) : 0;
}

int daos_array_create(handle_t container, oid_t id, handle_t tx, uint64_t cell_size,
                      uint64_t chunk_size, handle_t *array, event_t *event)
{
    (void)tx;
    return open_array(container, id, cell_size, chunk_size, array, event);
}

int daos_array_open_with_attr(handle_t container, oid_t id, handle_t tx, unsigned mode,
                              uint64_t cell_size, uint64_t chunk_size, handle_t *array,
                              event_t *event)
{
    (void)tx, (void)mode;
    return open_array(container, id, cell_size, chunk_size, array, event);
}

int daos_array_local2global(handle_t array, iov_t *shared)
{
    const struct object *object = object_of(array);
    if (!object)
        return -DER_NO_HDL;
    struct shared_array content = {0xdaca0387, 0, object->id, object->cell_size,
                                   object->chunk_size};
    return share(shared, &content, sizeof content);
}

int daos_array_global2local(handle_t container, iov_t shared, unsigned mode, handle_t *array)
{
    (void)mode;
    const struct shared_array *content = shared.data;
    return open_array(container, content->id, content->cell_size, content->chunk_size, array, NULL);
}

int daos_array_close(handle_t array, event_t *event)
{
    return handle_close(array, HANDLE_OBJECT, event);
}

static void resize(struct object *array, uint64_t count)
{
    uint64_t old_size = array->cell_count * array->cell_size, size = count * array->cell_size;
    if (!(array->cells = realloc(array->cells, size + 1)))
        abort();
    if (size > old_size)
        memset(array->cells + old_size, 0, size - old_size);
    array->cell_count = count;
}

/* Copies between the array's bytes and those of the list from `position` on. */
static void copy(char *cells, uint64_t size, const sgl_t *list, uint64_t position, bool writes)
{
    for (const iov_t *item = list->items; size > 0; item++) {
        uint64_t skipped = position < item->size ? position : item->size;
        uint64_t part = item->size - skipped < size ? item->size - skipped : size;
        char *data = (char *)item->data + skipped;
        memcpy(writes ? cells : data, writes ? data : cells, part);
        position -= skipped;
        cells += part;
        size -= part;
    }
}

static int transfer(const struct request *request)
{
    struct object *array = request->object;
    ranges_t *ranges = request->pointers[0];
    uint64_t position = 0, moved = 0, cell = array->cell_size;
    bool writes = request->number;
    for (const range_t *range = ranges->items; range < ranges->items + ranges->count; range++) {
        uint64_t end = range->start + range->count;
        if (writes && range->count > 0 && end > array->cell_count)
            resize(array, end);
        end = end < array->cell_count ? end : array->cell_count;
        if (end > range->start) {
            copy(array->cells + range->start * cell, (end - range->start) * cell,
                 request->pointers[1], position * cell, writes);
            moved += end - range->start;
        }
        position += range->count;
    }
    if (!writes) {
        ranges->cells_read = moved;
        ranges->cells_missing = position - moved;
    }
    if (request->pointers[2])
        *(uint64_t *)request->pointers[2] = moved;
    return 0;
}

static int submit_transfer(handle_t array, ranges_t *ranges, sgl_t *list, uint64_t *size,
                           bool writes, event_t *event)
{
    if (!ranges)
        return -DER_INVAL;
    uint64_t cells = 0;
    for (uint64_t i = 0; i < ranges->count; i++)
        cells += ranges->items[i].count;
    if (cells > 0 && !list)
        return -DER_INVAL;
    return object_submit(array,
                         (struct request){transfer, .pointers = {ranges, list, size},
                                          .number = writes, .is_immediate = cells == 0},
                         event);
}

int stand_in_read(handle_t array, ranges_t *ranges, sgl_t *list, uint64_t *size, event_t *event)
{
    return submit_transfer(array, ranges, list, size, false, event);
}

int daos_array_read(handle_t array, handle_t tx, ranges_t *ranges, sgl_t *list, event_t *event)
{
    (void)tx;
    return submit_transfer(array, ranges, list, NULL, false, event);
}

int daos_array_write(handle_t array, handle_t tx, ranges_t *ranges, sgl_t *list, event_t *event)
{
    (void)tx;
    return submit_transfer(array, ranges, list, NULL, true, event);
}

static int get_size(const struct request *request)
{
    *(uint64_t *)request->pointers[0] = request->object->cell_count;
    return 0;
}

int daos_array_get_size(handle_t array, handle_t tx, uint64_t *size, event_t *event)
{
    (void)tx;
    return object_submit(array, (struct request){get_size, .pointers = {size}}, event);
}

int daos_array_stat(handle_t array, handle_t tx, uint64_t size_and_epoch[2], event_t *event)
{
    (void)tx;
    return object_submit(array, (struct request){get_size, .pointers = {size_and_epoch}}, event);
}

static int set_size(const struct request *request)
{
    resize(request->object, request->number);
    return 0;
}

int daos_array_set_size(handle_t array, handle_t tx, uint64_t size, event_t *event)
{
    (void)tx;
    return object_submit(array, (struct request){set_size, .number = size}, event);
}

int daos_array_destroy(handle_t array, handle_t tx, event_t *event)
{
    (void)tx;
    return object_submit(array, (struct request){.run = object_clear}, event);
}
