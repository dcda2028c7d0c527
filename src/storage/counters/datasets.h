/* What is known of a dataset of HDF5's or a variable of netCDF's, beyond its tally. A file of those
 * formats has accesses too. */
#pragma once

#include "storage/counters/record.h"
#include "storage/record/access.h"

/* One rank's calls of one kind, form and shape. */
struct access {
    const struct module *module;
    int64_t rank;
    unsigned kind, form;
    struct cursor shape;
    uint64_t sums[ACCESS_WIDTH]; /* from ACCESS_CALLS on */
};

struct dataset {
    const struct job_file *container; /* NULL for a file */
    struct cursor layout;             /* as encoded; empty if it was never described */
    struct access *accesses;          /* by rank */
    size_t access_count;
};

/* False if it is malformed; `layout` is then zeroed. */
bool layout_decode(struct cursor words, struct dataset_layout *layout);

/* Gives the rank, which is 0 if the selection has no regular shape. */
size_t access_shape(const struct access *access, uint64_t lengths[MAX_RANK],
                    uint64_t strides[MAX_RANK]);

/* Adds up those under a module whose kinds are among these bits. */
void accesses_add_up(const struct job_file *file, const struct module *module, uint32_t kinds,
                     uint64_t sums[ACCESS_WIDTH]);
/* The share of such calls' time that was not spent in calls beneath them. */
double own_share_of(const struct job_file *file, const struct module *module, unsigned kind);

/* Fills in the counters of a record that come from here, and not from its tally. */
void dataset_fill_counters(const struct record *record, union counter_value values[]);

struct dataset_name {
    const char *file, *dataset;
    int file_length;
};

struct dataset_name dataset_name_of(const struct job_file *file);

/* "256x2048"; "scalar". */
void shape_format(struct bytes *text, const uint64_t lengths[], size_t rank);
/* "shuffle deflate" */
void filters_format(struct bytes *text, const struct dataset_layout *layout);
