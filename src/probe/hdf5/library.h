/* One copy of HDF5, from 1.10 on, without its headers: the questions that the probe asks of it.
 *
 * Any call clears HDF5's stack of errors, which the program may be about to read. So nothing is
 * asked after a call that failed. */
#pragma once

#include "probe/core/spin.h"
#include "probe/loader/copies.h"
#include "probe/storage/datasets.h"

typedef int64_t hid;

enum {
    REMEMBERED_LAYOUTS = 64,
};

#define HDF5_QUESTIONS(use)                                                                        \
    use(Dget_access_plist) use(Dget_create_plist) use(Dget_space) use(Dget_type) use(Eauto_is_v2)  \
        use(Eclear2) use(Eget_auto2) use(Eset_auto2) use(Fget_name) use(Iget_name) use(Iget_type)  \
            use(Iis_valid) use(Pclose) use(Pget_chunk) use(Pget_chunk_cache) use(Pget_filter2)     \
                use(Pget_layout) use(Pget_nfilters) use(Sclose) use(Sget_regular_hyperslab)        \
                    use(Sget_select_bounds) use(Sget_select_npoints) use(Sget_select_type)         \
                        use(Sget_simple_extent_dims) use(Sis_regular_hyperslab) use(Tclose)        \
                            use(Tget_size)

struct hdf5 {
#define DECLARE(name) libc_function *name;
    HDF5_QUESTIONS(DECLARE)
#undef DECLARE
    libc_function *Pget_dxpl_mpio; /* only a parallel build has it */
    uint64_t number;               /* among the copies */

    /* Asking for a layout takes longer than opening the dataset. One that is remembered holds until
     * a name may have come to mean something else, or a shape has changed. */
    _Atomic uint64_t changes;
    _Atomic uint64_t naming_time[2]; /* for objects that were opened without a name, and with */
    struct spin lock;
    struct remembered_layout {
        uint64_t id, changes;
        struct dataset_layout layout;
    } remembered[REMEMBERED_LAYOUTS];
};

/* NULL if it is too old, or for lack of memory. */
struct hdf5 *hdf5_new(const struct elf_object *object);

bool hdf5_is_valid(const struct hdf5 *hdf5, hid object);
bool hdf5_is_dataset(const struct hdf5 *hdf5, hid object);
bool hdf5_is_collective(const struct hdf5 *hdf5, hid transfer_list);

/* The name by which the object's file was opened, or "". */
void hdf5_file_name(const struct hdf5 *hdf5, hid object, char name[PATH_MAX]);
/* False if it has none, or finding them has taken too long. */
bool hdf5_object_name(struct hdf5 *hdf5, hid object, bool was_named, char name[PATH_MAX]);

/* `id` is 0 if a remembered one will not do. Gives whether it had to ask. */
bool hdf5_find_layout(struct hdf5 *hdf5, hid dataset, uint64_t id, struct dataset_layout *layout);
void hdf5_update_shape(const struct hdf5 *hdf5, hid dataset, struct dataset_layout *layout);

/* For a transfer that succeeded: fills in its length, offset and form. */
void hdf5_measure(const struct hdf5 *hdf5, hid dataset, hid memory_space, hid file_space,
                  struct dataset_layout *layout, struct format_call *call,
                  struct selection *selection);
