/* The file that chunks are appended to. No descriptor is held between appends, since the recorded
 * program could close or reuse it. Safe in signal handlers, and not a cancellation point. */
#pragma once

#include "base/error.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

/* What a job may do with the name F.weft. Where it may not have that, it goes in F.weft.d. */
enum name_claim {
    CLAIMS_FREE_NAME, /* and otherwise adds to what is there */
    CLAIMS_OLD_NAME,  /* even from an earlier job: see store/write/placement.h */
    CLAIMS_NO_NAME,   /* it runs within a `weft record`, whose file that will be */
};

struct destination {
    /* The stream of the `weft record` that owns the file, which it keeps under a working name
     * until it publishes it. With no owner, chunks go straight to `path`. A rank of a launch always
     * has an owner, and its chunks go by way of store/write/stage.h. */
    uint64_t owner;
    uint64_t
        keeper; /* the same in all that one launch/supervise/keeper.h looks after; 0 for none */
    uint64_t replaces; /* the identity of the file at `path` that this one may replace, or 0 */
    uint32_t claim;
    /* The owner keeps its file open, so that it can be reached if the program removes it. */
    struct holder {
        int32_t pid, fd;
    } holder;
    int64_t group;      /* which may read the files, unless it is -1 */
    bool makes_folders; /* that the path lacks */
    bool is_aside;      /* it has no owner, and `path` is another node's to append to */
    bool is_copy;       /* it takes a copy of running streams: see store/write/spool_copy.h */
    struct rank_place {
        uint64_t launch; /* its key; 0 outside any */
        uint64_t site;   /* the same for the ranks that one process on one node started */
        uint64_t date;   /* when the rank began */
        uint32_t rank, rank_count, node_count;
        char stage[1024];
    } place;
    char path[PATH_MAX - 96]; /* absolute, and short enough for the names that are made from it */
};

struct file_name {
    char path[PATH_MAX];
};

/* Without the slash at its end, unless it is the root. */
struct file_name folder_of(const char *path);

void make_folders_above(const char *path);

struct file_name destination_working_name(const struct destination *destination);
/* Opens a file of the recording, or with O_DIRECTORY makes a folder. If it is new, it gets its
 * group, and the folders above it if it `makes_folders`. */
int destination_open(const struct destination *destination, const char *path, int flags);
/* Appends to an open file, and closes it. */
bool destination_write(int fd, const void *data, size_t size);
