/* The storage that a replay runs on: a folder, or a container of DAOS's. All steps happen within
 * one new folder there, the root. */
#pragma once

#include "replay/storage/plan/plan.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

#define DAOS_SCHEME "daos://"

struct root_name {
    char text[32];
};

/* What a slot holds. Zeroed is closed. */
struct open_file {
    bool is_open;
    int fd;
    FILE *stream;
    char *buffer; /* of the stream, if the program gave it one */
    DIR *listing;
    struct dfs_file *dfs_file;
};

/* One thread's means. */
struct performer {
    struct target *target;
    const struct plan *plan;
    struct open_file *slots; /* its process's */
    uint8_t *read_buffer;    /* of `longest_read`, and ASKING_MARGIN */
    const uint8_t *source;   /* of the next write */
    uint64_t indirect_opens; /* that had to do without O_DIRECT */
    struct dfs_folder *dfs_folder;
};

enum {
    ASKING_MARGIN = 4096,
};

struct room {
    uint64_t bytes, files; /* each is UINT64_MAX if it is not known */
};

struct target {
    const struct target_type *type;
    const char *place;
    int fd, root_fd;
    struct dfs_mount *mount;
};

/* Those that give an int give 0, or an errno. */
struct target_type {
    bool can_fork;
    bool (*open)(struct target *target, struct error *error);
    void (*close)(struct target *target);
    struct room (*room)(struct target *target);
    int (*make_root)(struct target *target, const char *name);
    int (*enter_root)(struct target *target, const char *name);
    void (*leave_root)(struct target *target);
    int (*remove_root)(struct target *target, const char *name);
    /* Gives the bytes that it moved, or a negated errno. It is told of the gates too. */
    int64_t (*perform)(struct performer *performer, const struct io_step *step);
    /* These three may be NULL. What has been written so far becomes durable; a file leaves the
     * cache; a thread ends. */
    void (*settle)(struct target *target);
    void (*evict)(struct target *target, const char *path);
    void (*dismiss)(struct performer *performer);
};

extern const struct target_type folder_target, dfs_target;

static inline struct target target_at(const char *place)
{
    bool is_daos = strncmp(place, DAOS_SCHEME, strlen(DAOS_SCHEME)) == 0;
    return (struct target){is_daos ? &dfs_target : &folder_target, .place = place};
}

/* It has no slash, so even if it were followed, it would stay in its folder. */
#define LINK_TEXT "weft-link"
