/* The object, array and KV APIs. */
#include "probe/daos/objects.h"

#include "probe/daos/calls.h"
#include "probe/maps/handles.h"

#include <string.h>

__thread struct io_file *latest_array;
static struct handle_map objects, transactions;

/* A handle that was opened out of sight may still be known to DAOS. Others share the object 0.0. */
static struct io_file *object_of(word handle)
{
    static struct real get_id = {.name = "dc_obj_hdl2oid"},
                       get_container = {.name = "dc_obj_hdl2cont_hdl"};
    struct io_file *file = handle_get(&objects, handle);
    if (file)
        return file;
    struct object_id id = {0};
    bool is_known = daos_ask(&get_id, handle, (word)&id, 0) == 0;
    return object_in(
        container_of_handle(is_known ? (word)real_function(&get_container)(handle) : 0), id);
}

static uint64_t cell_size_of(const struct io_file *file)
{
    return file->object && file->object->facts[OBJECT_CELL_SIZE]
               ? file->object->facts[OBJECT_CELL_SIZE]
               : 1;
}

static struct daos_work work_on(word handle, enum op_kind kind, unsigned variant)
{
    return (struct daos_work){{.api = API_DAOS, .kind = kind, .variant = variant},
                              .file = object_of(handle)};
}

static int use(const struct daos_call *call, enum op_kind kind, unsigned variant, word event)
{
    struct daos_work work = work_on(call->arguments[0], kind, variant);
    return daos_record(call, &work, event);
}

static void keep_handle(struct daos_work *work)
{
    handle_put(&objects, *(const word *)work->outputs[0], work->file);
    if (work->outputs[1] && work->outputs[2])
        object_learn_shape(work->file, *(const uint64_t *)work->outputs[1],
                           *(const uint64_t *)work->outputs[2]);
}

/* All of these start with the container and the object id. The sizes are where they will be put. */
static struct daos_work work_to_open(const word *a, unsigned variant, word handle, word cell_size,
                                     word chunk_size)
{
    struct io_file *file = object_in(container_of_handle(a[0]), (struct object_id){a[1], a[2]});
    latest_array = variant == DAOS_ARRAY_OPENS ? file : latest_array;
    return (struct daos_work){{.api = API_DAOS, .kind = OP_OPEN, .variant = variant},
                              file,
                              keep_handle,
                              {handle, cell_size, chunk_size},
                              false};
}

static int open_object(const struct daos_call *call, unsigned variant, word handle, word cell_size,
                       word chunk_size, word event)
{
    struct daos_work work = work_to_open(call->arguments, variant, handle, cell_size, chunk_size);
    return daos_record(call, &work, event);
}

static int open_shaped(const struct daos_call *call, word cell_size, word chunk_size, word handle,
                       word event)
{
    struct daos_work work = work_to_open(call->arguments, DAOS_ARRAY_OPENS, handle, 0, 0);
    object_learn_shape(work.file, cell_size, chunk_size);
    return daos_record(call, &work, event);
}

static void keep_shared_array(struct daos_work *work)
{
    const struct shared_array *shared = (const struct shared_array *)work->outputs[1];
    if (shared->magic == SHARED_ARRAY_MAGIC) {
        work->file = object_in((const struct container *)work->outputs[2], shared->id);
        object_learn_shape(work->file, shared->cell_size, shared->chunk_size);
    }
    handle_put(&objects, *(const word *)work->outputs[0], work->file);
}

/* DAOS does this by opening the object, and Darshan counts it so. */
static int adopt_array(const struct daos_call *call, word container_handle,
                       const struct buffer *shared, word handle)
{
    const struct container *container = container_of_handle(container_handle);
    struct daos_work work = {{.api = API_DAOS, .kind = OP_OPEN, .variant = DAOS_OBJ_OPENS},
                             object_in(container, (struct object_id){0}),
                             keep_shared_array,
                             {handle, (word)shared->data, (word)container},
                             false};
    return daos_record(call, &work, 0);
}

static void forget_handle(struct daos_work *work)
{
    handle_remove(&objects, work->outputs[0]);
}

static int close_object(const struct daos_call *call, word handle, word event)
{
    struct daos_work work = work_on(handle, OP_CLOSE, NO_COUNTER);
    work.finish = forget_handle;
    work.outputs[0] = handle;
    return daos_record(call, &work, event);
}

static uint64_t values_size(const struct value_access accesses[], uint32_t count)
{
    uint64_t size = 0;
    for (const struct value_access *access = accesses; accesses && access < accesses + count;
         access++)
        size += access->record_size * (access->type == VALUE_SINGLE
                                           ? 1
                                           : extents_size(access->extents, access->extent_count));
    return size;
}

/* A fetch with no buffers only asks for sizes. One of what is absent gets a record size of 0. */
static void measure_fetch(struct daos_work *work)
{
    work->op.length = work->outputs[2] ? values_size((const struct value_access *)work->outputs[0],
                                                     (uint32_t)work->outputs[1])
                                       : 0;
}

static int access_values(const struct daos_call *call, enum op_kind kind, word count, word accesses,
                         word buffers, word event)
{
    struct daos_work work =
        work_on(call->arguments[0], kind, kind == OP_READ ? DAOS_OBJ_FETCHES : DAOS_OBJ_UPDATES);
    work.op.length = values_size((const struct value_access *)accesses, (uint32_t)count);
    work.finish = kind == OP_READ ? measure_fetch : NULL;
    memcpy(work.outputs, (const word[]){accesses, count, buffers}, sizeof work.outputs);
    return daos_record(call, &work, event);
}

static void measure_short_read(struct daos_work *work)
{
    work->op.length = ((const struct extent_list *)work->outputs[0])->cells_read;
}

static int access_array(const struct daos_call *call, enum op_kind kind, word extents, word event)
{
    const struct extent_list *list = (const struct extent_list *)extents;
    struct daos_work work =
        work_on(call->arguments[0], kind, kind == OP_READ ? DAOS_ARRAY_READS : DAOS_ARRAY_WRITES);
    work.op.offset = extent_list_start(list) * cell_size_of(work.file);
    work.op.length = list ? extents_size(list->extents, list->count) * cell_size_of(work.file) : 0;
    bool has_an_end =
        work.file->object &&
        work.file->object->facts[OBJECT_HIGH] >> OBJECT_TYPE_SHIFT == OBJECT_TYPE_BYTE_ARRAY;
    work.finish = kind == OP_READ && has_an_end && work.op.length > 0 ? measure_short_read : NULL;
    work.outputs[0] = extents;
    return daos_record(call, &work, event);
}

static void measure_value(struct daos_work *work)
{
    work->op.length = *(const uint64_t *)work->outputs[0];
}

/* Without a buffer it only asks for the size. */
static int get_value(const struct daos_call *call, word size, word buffer, word event)
{
    struct daos_work work = work_on(call->arguments[0], OP_READ, DAOS_KV_GETS);
    work.finish = size && buffer ? measure_value : NULL;
    work.outputs[0] = size;
    return daos_record(call, &work, event);
}

static int put_value(const struct daos_call *call, word size, word event)
{
    struct daos_work work = work_on(call->arguments[0], OP_WRITE, DAOS_KV_PUTS);
    work.op.length = size;
    return daos_record(call, &work, event);
}

static int close_container(const struct daos_call *call, word handle)
{
    container_forget(handle);
    return daos_invoke(call);
}

static void keep_transaction(struct daos_work *work)
{
    handle_put(&transactions, *(const word *)work->outputs[0], work->file);
}

/* A transaction belongs to no object, so it goes to its container's object 0.0. */
static int open_transaction(const struct daos_call *call, word container, word handle, word event)
{
    struct daos_work work = {{.api = API_DAOS, .kind = OP_OTHER},
                             object_in(container_of_handle(container), (struct object_id){0}),
                             keep_transaction,
                             .outputs = {handle}};
    return daos_record(call, &work, event);
}

/* Its updates have waited in the client until now. */
static int commit(const struct daos_call *call, word handle, word event)
{
    struct daos_work work = {{.api = API_DAOS, .kind = OP_SYNC},
                             .file =
                                 handle_get(&transactions, handle)
                                     ?: object_in(container_of_handle(0), (struct object_id){0})};
    return daos_record(call, &work, event);
}

static int close_transaction(const struct daos_call *call, word handle)
{
    handle_remove(&transactions, handle);
    return daos_invoke(call);
}

static void measure_pipeline(struct daos_work *work)
{
    for (size_t i = 0; i < COUNT_OF(work->outputs); i++) {
        const struct buffer_list *list = (const struct buffer_list *)work->outputs[i];
        if (list)
            work->op.length +=
                buffer_list_size(&(struct buffer_list){list->filled_count, 0, list->buffers});
    }
}

/* It has more arguments than any other. Its bytes are the keys, values and sums that it gives. */
static int wrap_pipeline(word a0, word object, word a2, word a3, word a4, word a5, word a6, word a7,
                         word a8, word a9, word a10, word keys, word values, word a13, word sums,
                         word a15, word event);
BINDING(pipeline_binding, "daos_pipeline_run", wrap_pipeline);
static int wrap_pipeline(word a0, word object, word a2, word a3, word a4, word a5, word a6, word a7,
                         word a8, word a9, word a10, word keys, word values, word a13, word sums,
                         word a15, word event)
{
    const struct daos_call call = {&pipeline_binding.real,
                                   {a0, object, a2, a3, a4, a5, a6, a7, a8, a9, a10, keys},
                                   __builtin_return_address(0),
                                   (const word[]){values, a13, sums, a15, event}};
    struct daos_work work = work_on(object, OP_READ, NO_COUNTER);
    work.finish = measure_pipeline;
    memcpy(work.outputs, (const word[]){keys, values, sums}, sizeof work.outputs);
    return daos_record(&call, &work, event);
}

// clang-format off
WRAP_DAOS(daos_cont_close,           close_container(call, a[0]))
WRAP_DAOS(daos_tx_open,              open_transaction(call, a[0], a[1], a[3]))
WRAP_DAOS(daos_tx_commit,            commit(call, a[0], a[1]))
WRAP_DAOS(daos_tx_close,             close_transaction(call, a[0]))

WRAP_DAOS(daos_obj_open,             open_object(call, DAOS_OBJ_OPENS, a[4], 0, 0, a[5]))
WRAP_DAOS(daos_obj_close,            close_object(call, a[0], a[1]))
WRAP_DAOS(daos_obj_fetch,            access_values(call, OP_READ, a[4], a[5], a[6], a[8]))
WRAP_DAOS(daos_obj_update,           access_values(call, OP_WRITE, a[4], a[5], a[6], a[7]))
WRAP_DAOS(daos_obj_punch,            use(call, OP_REMOVE, DAOS_OBJ_PUNCHES, a[3]))
WRAP_DAOS(daos_obj_punch_dkeys,      use(call, OP_TRUNCATE, DAOS_OBJ_DKEY_PUNCHES, a[5]))
WRAP_DAOS(daos_obj_punch_akeys,      use(call, OP_TRUNCATE, DAOS_OBJ_AKEY_PUNCHES, a[6]))
WRAP_DAOS(daos_obj_list_dkey,        use(call, OP_LIST, DAOS_OBJ_DKEY_LISTS, a[6]))
WRAP_DAOS(daos_obj_list_akey,        use(call, OP_LIST, DAOS_OBJ_AKEY_LISTS, a[7]))
WRAP_DAOS(daos_obj_list_recx,        use(call, OP_LIST, DAOS_OBJ_RECX_LISTS, a[10]))
WRAP_DAOS(daos_obj_query_key,        use(call, OP_STAT, NO_COUNTER, a[6]))
WRAP_DAOS(daos_obj_query_max_epoch,  use(call, OP_STAT, NO_COUNTER, a[3]))

WRAP_DAOS(daos_array_create,         open_shaped(call, a[4], a[5], a[6], a[7]))
WRAP_DAOS(daos_array_open_with_attr, open_shaped(call, a[5], a[6], a[7], a[8]))
WRAP_DAOS(daos_array_open,           open_object(call, DAOS_ARRAY_OPENS, a[7], a[5], a[6], a[8]))
WRAP_DAOS(daos_array_global2local,   adopt_array(call, a[0], large_argument(a, 1), a[2 + LARGE_ARGUMENT_WORDS]))
WRAP_DAOS(daos_array_close,          close_object(call, a[0], a[1]))
WRAP_DAOS(daos_array_read,           access_array(call, OP_READ, a[2], a[4]))
WRAP_DAOS(daos_array_write,          access_array(call, OP_WRITE, a[2], a[4]))
WRAP_DAOS(daos_array_get_size,       use(call, OP_STAT, DAOS_ARRAY_GET_SIZES, a[3]))
WRAP_DAOS(daos_array_set_size,       use(call, OP_TRUNCATE, DAOS_ARRAY_SET_SIZES, a[3]))
WRAP_DAOS(daos_array_stat,           use(call, OP_STAT, DAOS_ARRAY_STATS, a[3]))
WRAP_DAOS(daos_array_punch,          use(call, OP_TRUNCATE, DAOS_ARRAY_PUNCHES, a[3]))
WRAP_DAOS(daos_array_destroy,        use(call, OP_REMOVE, DAOS_ARRAY_DESTROYS, a[2]))

WRAP_DAOS(daos_kv_open,              open_object(call, DAOS_KV_OPENS, a[4], 0, 0, a[5]))
WRAP_DAOS(daos_kv_close,             close_object(call, a[0], a[1]))
WRAP_DAOS(daos_kv_get,               get_value(call, a[4], a[5], a[6]))
WRAP_DAOS(daos_kv_put,               put_value(call, a[4], a[6]))
WRAP_DAOS(daos_kv_remove,            use(call, OP_TRUNCATE, DAOS_KV_REMOVES, a[4]))
WRAP_DAOS(daos_kv_list,              use(call, OP_LIST, DAOS_KV_LISTS, a[6]))
WRAP_DAOS(daos_kv_destroy,           use(call, OP_REMOVE, DAOS_KV_DESTROYS, a[2]))
// clang-format on
