/* The files that the program has open in netCDF or PnetCDF, and their variables. The two libraries
 * have nearly the same API. Neither is for several threads at once. */
#pragma once

#include "probe/loader/copies.h"
#include "probe/storage/datasets.h"

/* One copy of either. */
struct netcdf {
    bool is_parallel;
    uint64_t number;
    enum io_api file_api, variable_api;
    libc_function *inq_var, *inq_varndims, *inq_dimlen, *inq_unlimdim;
    libc_function *inq_format_extended;         /* netCDF's */
    libc_function *inq_put_size, *inq_get_size; /* PnetCDF's */
};

struct variable {
    struct io_dataset dataset;
    int id, rank; /* which may be more than its layout has */
    struct variable *next;
};

struct netcdf_file {
    struct io_dataset dataset;
    const struct netcdf *library;
    int id;
    uint32_t handle;
    bool has_variables; /* otherwise HDF5 or PnetCDF does the work, and they are recorded there */
    struct variable *variables;
    int first_unasked; /* the id after the highest that has been asked about */
};

/* NULL if it is neither, or for lack of memory. */
struct netcdf *netcdf_new(const struct elf_object *object, bool is_parallel);

/* Each gives NULL for what is not recorded. */
struct netcdf_file *netcdf_file_add(const struct netcdf *library, int id, const char *path);
struct netcdf_file *netcdf_file_with_id(const struct netcdf *library, int id);
struct variable *netcdf_variable(struct netcdf_file *file, int id);

/* For a variable whose first dimension grows. */
void netcdf_count_records(const struct netcdf_file *file, struct variable *variable);
/* The same for all, just before the file is closed; and afterwards. */
void netcdf_file_settle(const struct netcdf_file *file);
void netcdf_file_forget(struct netcdf_file *file);
