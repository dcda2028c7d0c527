#include "probe/hdf5/objects.h"

#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "probe/maps/handles.h"
#include "probe/storage/apis.h"
#include "probe/storage/catalog.h"
#include "store/format/hash.h"

#include <stdio.h>
#include <stdlib.h>

DEFINE_DARSHAN_FORMAT(h5f, "H5F", LAYER_FORMAT);
DEFINE_DARSHAN_FORMAT(h5d, "H5D", LAYER_FORMAT);

enum {
    COPY_SHIFT = 44, /* an id has its type above, and a count below */
};

/* The latter has the open files by their names as given, since the working folder may change. */
static struct handle_map objects, files_by_name;

enum io_api hdf5_file_api(void)
{
    return format_number(&h5f);
}

enum io_api hdf5_dataset_api(void)
{
    return format_number(&h5d);
}

static uint64_t key_of(const struct hdf5 *hdf5, hid id)
{
    return (uint64_t)id ^ hdf5->number << COPY_SHIFT;
}

static uint64_t key_of_name(const struct hdf5 *hdf5, const char *name)
{
    return checksum_of(name, strlen(name)) + hdf5->number;
}

struct hdf5_object *object_with_id(const struct hdf5 *hdf5, hid id)
{
    return handle_get(&objects, key_of(hdf5, id));
}

void object_forget(const struct hdf5 *hdf5, hid id)
{
    struct hdf5_object *object = object_with_id(hdf5, id);
    if (!object)
        return;
    handle_remove(&objects, key_of(hdf5, id));
    if (object->name_key && handle_get(&files_by_name, object->name_key) == object->dataset.file)
        handle_remove(&files_by_name, object->name_key);
    dataset_release(&object->dataset);
    free(object);
}

/* After H5close, ids are given out again. */
static struct hdf5_object *add_object(const struct hdf5 *hdf5, hid id, enum io_api api)
{
    static atomic_uint latest_handle;
    object_forget(hdf5, id);
    struct hdf5_object *object = calloc(1, sizeof *object);
    if (!object) {
        probe_miss_call("out of memory");
        return NULL;
    }
    object->api = api;
    object->handle = ++latest_handle;
    handle_put(&objects, key_of(hdf5, id), object);
    return object;
}

struct hdf5_object *object_add_file(struct hdf5 *hdf5, hid id, const char *name)
{
    struct hdf5_object *object = add_object(hdf5, id, hdf5_file_api());
    hdf5->changes++;
    if (!object)
        return NULL;
    object->dataset.file = name ? format_file_named(name) : file_around(hdf5, id);
    object->name_key = name ? key_of_name(hdf5, name) : 0;
    if (name)
        handle_put(&files_by_name, object->name_key, object->dataset.file);
    return object;
}

struct io_file *file_around(const struct hdf5 *hdf5, hid id)
{
    char *name = scratch_take();
    if (!name)
        return file_for_lack_of_memory();
    hdf5_file_name(hdf5, id, name);
    struct io_file *file =
        file_hold(handle_get(&files_by_name, key_of_name(hdf5, name))) ?: format_file_named(name);
    scratch_give_back(name);
    return file;
}

struct hdf5_object *object_add_dataset(struct hdf5 *hdf5, hid id, const char *given_name,
                                       enum origin_of_dataset origin)
{
    char *name = scratch_take();
    struct hdf5_object *object = name ? add_object(hdf5, id, hdf5_dataset_api()) : NULL;
    if (object) {
        struct io_dataset *dataset = &object->dataset;
        dataset->container = file_around(hdf5, id);
        bool is_named = origin != DATASET_IS_ANONYMOUS && dataset->container->number &&
                        hdf5_object_name(hdf5, id, given_name, name);
        if (origin == DATASET_IS_ANONYMOUS)
            sprintf(name, "<anonymous %u>", object->handle);
        object->is_anonymous = origin == DATASET_IS_ANONYMOUS;
        dataset->file = dataset_file_named(
            dataset->container, is_named || object->is_anonymous ? name : given_name ?: "<unnamed>");
        bool may_recall = is_named && origin == DATASET_IS_OPENED;
        if (dataset->file->number &&
            hdf5_find_layout(hdf5, id, may_recall ? dataset->file->node.key : 0, &dataset->layout))
            dataset_describe(dataset, object->api);
    }
    if (name)
        scratch_give_back(name);
    return object;
}

/* A later row of names takes the place of an earlier one, so the calls so far come under it too. */
void object_name_anew(struct hdf5 *hdf5, hid id)
{
    struct hdf5_object *object = object_with_id(hdf5, id);
    char *name =
        object && object->is_anonymous && object->dataset.file->number ? scratch_take() : NULL;
    if (name && hdf5_object_name(hdf5, id, true, name)) {
        struct io_file *earlier = object->dataset.file;
        const struct io_file *named = object->dataset.file =
            dataset_file_named(object->dataset.container, name);
        object->is_anonymous = false;
        if (named->number)
            catalog_add_fact((const uint64_t[NAME_WIDTH]){earlier->number}, named->name,
                             strlen(named->name));
        file_release(earlier);
    }
    if (name)
        scratch_give_back(name);
}
