/* All that is known of one job's storage, whatever it was read from. Times count from its start. */
#pragma once

#include "base/app/messages.h"
#include "base/app/pool.h"
#include "base/containers/bytes.h"
#include "base/containers/idmap.h"
#include "storage/counters/module.h"
#include "storage/counters/selection.h"
#include "storage/record/rank_comparison.h"

struct job_file {
    uint64_t id;
    const char *name;        /* NULL if the input has none */
    uint64_t *object;        /* OBJECT_FACTS words, for one of DAOS's in a recording */
    struct dataset *dataset; /* if HDF5 or netCDF was recorded on it */
    const char *place;       /* a real path on its file system, if its name may lead elsewhere */
    const char *last_name;   /* if it was renamed */
    uint64_t inode_key;      /* the same for all of a file's names; or 0 */
    uint32_t block_size;
    uint32_t position;        /* among the job's files */
    uint32_t reduced_modules; /* a bit for each under which the ranks gave up their own tallies */
    uint32_t is_reused : 1;   /* the name stood for several files */
    uint32_t is_pipe : 1;
    uint32_t is_left_out : 1;   /* by the job's selection */
    uint32_t named_by : 28;     /* 1 + the position of the latest stream that did */
    uint32_t is_renumbered : 1; /* some stream gave it several numbers */
};

/* A log tells them only by the names of the standard streams. */
static inline bool is_pipe_or_terminal(const struct job_file *file)
{
    return file->is_pipe || (file->name && *file->name == '<');
}

/* What one thread, or one rank, did to one file under one module. */
struct entry {
    struct job_file *file;
    void *data;       /* a packed tally, or a record's values */
    int64_t shift;    /* from a tally's clock to the job's */
    uint32_t size;    /* in bytes */
    int32_t rank;     /* for a tally of SHARED_RANK, the ranks' comparison comes before `data` */
    uint32_t process; /* of a tally, by its position in the job */
    uint32_t is_nested : 1; /* another module's recorded calls made these */
    uint32_t stream : 31;   /* of a tally, by its position in the capture */
};

static inline const struct rank_comparison *ranks_of(const struct entry *shared_tally)
{
    return (const struct rank_comparison *)shared_tally->data - 1;
}

struct entries {
    struct entry *items;
    size_t count;
    bool are_tallies; /* those of a file are then together, by rank */
    bool are_packed_heat;
};

struct mount {
    const char *path, *type;
};

/* One of MPI's. Either value may be empty. */
struct hint {
    const struct job_file *file;
    const char *key, *given, *used;
};

struct metadata {
    const char *key, *value;
};

/* A module of a log that weft cannot read, kept so that it can be written again. */
struct foreign_module {
    unsigned id, version;
    const char *name;
    struct bytes content;
    bool is_big_endian;
};

#define UNKNOWN_USER (-1)

struct transfer_observer;
struct traced_op;

struct io_job {
    const char *source, *command;
    const char *log_version; /* NULL unless it comes from a log */
    int64_t user, id, rank_count;
    bool is_parallel; /* its ranks are peers, which wait for one another */
    uint64_t start_date, end_date;
    double run_time;
    struct metadata *metadata;
    struct mount *mounts; /* the longest paths first */
    struct hint *hints;
    size_t metadata_count, mount_count, hint_count;

    struct job_file **files;
    struct dataset **datasets;
    size_t file_count, dataset_count;
    struct entries entries[MAX_MODULES];
    struct foreign_module *foreign_modules;
    size_t foreign_module_count;

    uint64_t op_count, traced_count;    /* of a recording */
    uint64_t incomplete;                /* a bit for each module id */
    bool has_threads;                   /* in some process, several made storage calls */
    struct latencies *latencies;        /* of a recording */
    bool lacks_alignment;               /* in memory, which a trace does not show */
    bool has_log_trace, has_thread_ids; /* the latter in any trace */
    struct messages gaps;
    struct messages left_out; /* by choice, or at no cost to the bytes and times */
    struct messages *damage;  /* of all the input */

    const struct selection *selection; /* or NULL; the rest of these are set by io_job_narrow */
    bool is_narrowed;
    uint64_t chosen_time;
    int64_t ranks_left_out;
    uint32_t modules_left_out; /* a bit for each id */
    bool leaves_out_unnamed;
    bool is_recounted; /* from its trace */

    bool is_abandoned; /* ends a pass over its operations */
    /* Each kind of input gives its trace, and frees its own part. */
    bool (*each_transfer)(struct io_job *job, const struct transfer_observer *observer,
                          struct error *error);
    void (*each_op)(struct io_job *job, void (*take)(const struct traced_op *op, void *context),
                    void *context); /* NULL if it has only transfers */
    void (*close)(struct io_job *job);
    void *input;
    struct capture *capture; /* the same, if it is a recording */

    struct idmap files_by_id;
    struct pool pool;
};

uint64_t io_job_duration(const struct io_job *job);

static inline bool io_job_selects_module(const struct io_job *job, const struct module *module)
{
    return !(job->modules_left_out >> module->id & 1);
}

/* The file with this id, which is added if it is new. `name` may be NULL; the first that is not
 * empty stays. */
struct job_file *io_job_file_with(struct io_job *job, uint64_t id, const char *name, size_t length);
/* A copy of a record, whose values follow its id and rank. */
struct entry *io_job_add_record(struct io_job *job, enum module_id module, struct job_file *file,
                                int64_t rank, const union counter_value values[], size_t count);
/* Of two mounts on one folder, the one that is added first counts. */
void io_job_add_mount(struct io_job *job, const char *path, const char *type);
/* The one with the longest path above the file, or one whose texts are "UNKNOWN". */
const struct mount *io_job_mount_of(const struct io_job *job, const char *name);
const struct mount *io_job_mount_of_file(const struct io_job *job, const struct job_file *file);
/* Brings the entries of each file together, keeping their order otherwise. */
void io_job_group_by_file(const struct io_job *job, struct entries *entries);
void io_job_free(struct io_job *job);
