/* What the calls of HDF5, netCDF and PnetCDF say beyond their operations: how each dataset is laid
 * out, which shapes of it were asked for, and what that caused beneath. The values here are part of
 * the file format. */
#pragma once

#include "base/cursor.h"
#include "storage/record/op.h"

enum {
    MAX_RANK = 32, /* HDF5's own limit. Of netCDF's dimensions, later ones are left out. */
    MAX_FILTERS = 8,
};

/* A row of CHUNK_IO_ACCESSES adds up the calls with one key and one tail. For a transfer the tail
 * has varints: its bytes, and then a length and a stride for each dimension, if it has them. */
enum access_field {
    ACCESS_FILE,
    ACCESS_CONTAINER, /* the file that a dataset lies in; 0 for a file */
    ACCESS_API,
    ACCESS_KIND, /* an op_kind, or ACCESS_TO_DESCRIBE */
    ACCESS_FORM,
    ACCESS_KEYS,
    ACCESS_CALLS = ACCESS_KEYS,
    ACCESS_BYTES,
    ACCESS_TIME,
    ACCESS_CHUNKS, /* that it touched; for an irregular selection, at most */
    ACCESS_CALLS_BENEATH,
    ACCESS_BYTES_BENEATH = ACCESS_CALLS_BENEATH + DIRECTIONS,
    ACCESS_TIME_BENEATH = ACCESS_BYTES_BENEATH + DIRECTIONS,
    /* The short pauses before the calls. In Python these are mostly the binding's own work. */
    ACCESS_LEAD_TIME,
    ACCESS_WIDTH,
};

enum {
    ACCESS_TO_DESCRIBE = 31, /* the tail is a layout, as words */
};

/* netCDF's ways of naming a part of a variable. */
enum array_form {
    ARRAY_WHOLE,
    ARRAY_ELEMENT,
    ARRAY_BLOCK,
    ARRAY_STRIDED,
    ARRAY_MAPPED,
    ARRAY_LIST,
    ARRAY_DATATYPE,
    ARRAY_FORMS,
};

enum access_form {
    FORM_PLAIN,
    FORM_REGULAR,
    FORM_IRREGULAR,
    FORM_POINTS,
    FORM_FAILED,
    FORM_DEPRECATED, /* of an open */
    FORM_PUT = 8,    /* these five have an array_form added */
    FORM_GET = 16,
    FORM_IPUT = 24,
    FORM_IGET = 32,
    FORM_BPUT = 40,
    FORM_IS_PARALLEL = 64, /* added to any: a collective transfer, or an open through MPI-IO */
};

/* Where Darshan's tables have the counters of these variants. */
enum format_variant {
    H5F_FLUSHES = 2,
    H5D_FLUSHES = 4,

    PNETCDF_FILE_CREATES = 1,
    PNETCDF_FILE_OPENS,
    PNETCDF_FILE_REDEFS,
    PNETCDF_FILE_INDEP_WAITS,
    PNETCDF_FILE_COLL_WAITS,
    PNETCDF_FILE_SYNCS,

    PNETCDF_VAR_INDEP_READS = 2,
    PNETCDF_VAR_INDEP_WRITES,
    PNETCDF_VAR_COLL_READS,
    PNETCDF_VAR_COLL_WRITES,
    PNETCDF_VAR_NB_READS,
    PNETCDF_VAR_NB_WRITES,
};

/* The `field` of RULE_DATASET. */
enum dataset_fact {
    DATASET_RANK,
    DATASET_POINTS,
    DATASET_ELEMENT_SIZE,
    DATASET_IS_RECORD,
    DATASET_IS_PARALLEL,
    DATASET_IS_DEPRECATED,
    DATASET_CONTAINER,
    DATASET_CHUNK,                      /* from the last dimension on */
    DATASET_SHAPES = DATASET_CHUNK + 5, /* a size, five lengths and five strides for each of four */
};

struct dataset_layout {
    uint64_t element_size, cache_size;
    uint64_t is_record; /* its first dimension is netCDF's unlimited one */
    uint64_t rank, filter_count;
    uint64_t shape[MAX_RANK], chunks[MAX_RANK]; /* the latter are 0 unless it is chunked */
    uint64_t filters[MAX_FILTERS];              /* by HDF5's numbers */
};

enum {
    LAYOUT_HEAD_WORDS = 5,
};

static inline uint64_t product_of(const uint64_t lengths[], size_t count)
{
    uint64_t product = 1;
    for (size_t i = 0; i < count; i++)
        product *= lengths[i];
    return product;
}

static inline size_t layout_encode(const struct dataset_layout *layout, uint8_t out[sizeof *layout])
{
    uint8_t *end = mempcpy(out, layout, LAYOUT_HEAD_WORDS * sizeof(uint64_t));
    end = mempcpy(end, layout->shape, layout->rank * sizeof(uint64_t));
    end = mempcpy(end, layout->chunks, layout->rank * sizeof(uint64_t));
    end = mempcpy(end, layout->filters, layout->filter_count * sizeof(uint64_t));
    return (size_t)(end - out);
}
