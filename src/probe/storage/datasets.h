/* What the wrappers of HDF5, netCDF and PnetCDF share. A dataset is a file to the journals, named
 * "FILE:DATASET" as in Darshan. Each call is also added to the sums of storage/record/access.h.
 * These take the probe's lock, so they are not for signal handlers. */
#pragma once

#include "probe/storage/operation.h"
#include "storage/record/access.h"

/* A dataset, or with no container, a file. */
struct io_dataset {
    struct io_file *file, *container; /* both are held */
    struct dataset_layout layout;
};

/* Zeroed is one whose shape is not known. */
struct selection {
    size_t rank;
    uint64_t lengths[MAX_RANK], strides[MAX_RANK];
    uint64_t chunks;
};

struct format_call {
    struct op op;
    unsigned form;
    struct beneath beneath; /* once it has ended, what it caused */
};

struct format_call format_call_begin(struct real *real, enum io_api api, enum op_kind kind);
void format_call_end(struct format_call *call, bool has_failed);
/* `selection` may be NULL. */
void format_call_log(const struct format_call *call, const struct io_dataset *dataset,
                     const struct selection *selection);

/* These hold the file. */
struct io_file *format_file_named(const char *path);
struct io_file *dataset_file_named(struct io_file *container, const char *name);
void dataset_release(const struct io_dataset *dataset);

void dataset_describe(const struct io_dataset *dataset, enum io_api api);
/* Where an element would lie if the dataset were one array, in bytes. */
uint64_t dataset_offset(const struct dataset_layout *layout, const uint64_t element[]);
