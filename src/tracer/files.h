/* The files that traced processes name, and the descriptors that they have on them. */
#pragma once

#include "storage/record/file_status.h"
#include "storage/record/pattern.h"

#include <stddef.h>
#include <sys/types.h>

/* Each function that gives one also gives a reference to it. NULL is a pipe, a socket or the like.
 */
struct traced_file {
    size_t references;
    uint64_t id;
    enum path_class class;
    struct file_status status; /* zeroed until it has been open */
    char *real_path;           /* likewise */
    char name[];
};

struct traced_file *traced_file_hold(struct traced_file *file);
void traced_file_release(struct traced_file *file);
struct traced_file *traced_file_named(const char *name);

/* What an open has made, and its copies share, also across a fork. */
struct description {
    size_t references;
    struct traced_file *file;
    uint64_t offset;
    bool is_counted; /* every call that moves it is seen, so the kernel need not be asked */
    bool appends;
    unsigned movers; /* the calls that are under way */
};

/* Zeroed is empty. One that it lacks is looked up in /proc. */
struct descriptors {
    struct description **items;
    size_t count;
};

/* NULL if it is not open. `thread` is any that has these descriptors. */
struct description *descriptors_find(struct descriptors *table, pid_t thread, int fd);
struct description *descriptors_known(const struct descriptors *table, int fd);
/* With no `named` file, it gets the kernel's name. */
struct description *descriptors_open(struct descriptors *table, pid_t thread, int fd,
                                     const struct traced_file *named, uint64_t flags);
/* `description` may be NULL. */
void descriptors_set(struct descriptors *table, int fd, struct description *description);
struct descriptors descriptors_copy(const struct descriptors *table);
/* After an exec. */
void descriptors_drop_closed(struct descriptors *table, pid_t thread);
void descriptors_free(struct descriptors *table);

struct description *description_hold(struct description *description);
void description_release(struct description *description);
/* Asks the kernel for the offset, and whether it appends. */
void description_refresh(struct description *description, pid_t thread, int fd);
uint64_t size_behind(pid_t thread, int fd);

/* An empty path stands for the folder itself. */
struct traced_file *traced_file_at(struct descriptors *table, pid_t thread, int folder,
                                   const char *path);
