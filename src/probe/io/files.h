/* The files that this process has named. A forked child inherits them. No locks; errno is left
 * alone. */
#pragma once

#include "io/op.h"
#include "probe/trie.h"

#include <stdbool.h>

/* What is known of a DAOS object. Whoever learns more has it announced again. */
struct io_object {
    uint64_t facts[OBJECT_FACTS];
    const char *_Atomic path;
};

struct io_file {
    struct trie_node node;         /* its key is the record id */
    struct io_object *object;      /* in place of a name */
    uint32_t number;               /* 0 for the two that are not recorded */
    _Atomic uint32_t announced_in; /* the epoch of the stream that has its name */
    uint32_t block_size;           /* 0 until it has been open */
    bool has_no_offset;            /* a pipe or a terminal */
    bool has_growing_layout;       /* on Lustre, one that writing adds to */
    char name[];
};

/* One stands for all that the patterns leave out, the other for pipes, sockets and the like. */
extern struct io_file excluded_file, nameless_file;

/* For a name in angle brackets. */
struct io_file *file_named(const char *name);
/* Makes `path` absolute as Darshan does: "//" and "/./" go, while ".." and links stay. */
struct io_file *file_at(int folder, const char *path);
/* What the kernel calls the file that `fd` is open on; NULL if it is not open. */
struct io_file *file_behind(int fd);

/* The object with this record id, made from `facts` if it is new. */
struct io_file *file_of_object(uint64_t id, const uint64_t facts[OBJECT_FACTS]);

/* Learns what kind of file it is and how it is laid out, if that is not known. */
void file_examine(struct io_file *file, int fd);
