/* The files and datasets that the program has open in HDF5, by their ids. */
#pragma once

#include "probe/hdf5/library.h"

struct hdf5_object {
    struct io_dataset dataset;
    enum io_api api;
    uint32_t handle; /* counts the process's opens */
    bool is_anonymous;
    uint64_t name_key; /* of a file */
};

enum io_api hdf5_file_api(void);
enum io_api hdf5_dataset_api(void);

/* NULL if it is not known. */
struct hdf5_object *object_with_id(const struct hdf5 *hdf5, hid id);
void object_forget(const struct hdf5 *hdf5, hid id);

/* The rest are for ids that are known to be valid. The first two give NULL for lack of memory. */
struct hdf5_object *object_add_file(struct hdf5 *hdf5, hid id, const char *name);

enum origin_of_dataset {
    DATASET_IS_OPENED,
    DATASET_HAS_OWN_SETTINGS,
    DATASET_IS_ANONYMOUS,
};

/* `given_name` is the one in the program's call, or NULL. */
struct hdf5_object *object_add_dataset(struct hdf5 *hdf5, hid id, const char *given_name,
                                       enum origin_of_dataset origin);
/* Once it has been linked. h5py's `file[name] = data` writes a dataset before it names it. */
void object_name_anew(struct hdf5 *hdf5, hid id);
/* It is held. */
struct io_file *file_around(const struct hdf5 *hdf5, hid id);
