/* All that is known of one job's storage, whatever it was read from. Times count from its start. */
#pragma once

#include "base/idmap.h"
#include "base/messages.h"
#include "base/pool.h"
#include "io/module.h"

struct job_file {
    uint64_t id;
    const char *name;
    uint32_t block_size;
    uint32_t position; /* among the job's files */
};

/* What one thread, or one rank, did to one file under one module. */
struct entry {
    const struct job_file *file;
    const uint8_t *packed; /* a tally */
    int64_t shift;         /* from the tally's clock to the job's */
    uint32_t size;
    int32_t rank;
};

struct entries {
    struct entry *items; /* those of a file are together, by rank */
    size_t count;
};

struct mount {
    const char *path, *type;
};

/* Bytes against time for one rank and API. */
struct heat_map {
    uint64_t id;
    const char *name;
    int64_t rank;
    double bin_width;
    size_t bin_count;
    const int64_t *bins[DIRECTIONS];
};

struct io_job {
    const char *command;
    int64_t user, id, rank_count;
    uint64_t start_date, end_date;
    struct mount *mounts;
    size_t mount_count;

    struct job_file **files;
    size_t file_count;
    struct entries entries[MODULE_COUNT];
    struct heat_map *heat_maps;
    size_t heat_map_count;

    uint64_t op_count, traced_count;
    struct messages gaps;
    struct messages left_out; /* by choice, or at no cost to the bytes and times */

    struct capture *capture; /* the recording that it comes from */
    struct idmap files_by_id;
    struct pool pool;
};

/* The file with this id, which is added if it is new. The first name that is not empty stays. */
struct job_file *io_job_file_with(struct io_job *job, uint64_t id, const char *name, size_t length);
/* The one with the longest path above the file, or one whose texts are "UNKNOWN". */
const struct mount *io_job_mount_of(const struct io_job *job, const char *name);
/* Brings the entries of each file together, keeping their order otherwise. */
void io_job_group_entries(struct io_job *job);
void io_job_free(struct io_job *job);
