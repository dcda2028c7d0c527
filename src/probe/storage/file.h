/* A file, or an object of DAOS, that this process has used. */
#pragma once

#include "probe/maps/trie.h"
#include "storage/record/op.h"

#include <stdatomic.h>
#include <stdbool.h>

/* What is known of a DAOS object. Whoever learns more has it announced again. */
struct io_object {
    uint64_t facts[OBJECT_FACTS];
    const char *_Atomic path;
};

struct io_file {
    struct trie_node node;         /* its key is the record id */
    struct io_object *object;      /* in place of a name */
    uint32_t number;               /* 0 for those that are not recorded */
    _Atomic uint32_t announced_in; /* the epoch of the stream that has its name */
    _Atomic uint32_t named_by;     /* the writer that has it among its own names */
    uint32_t block_size;           /* 0 until it has been open */
    uint64_t inode, birth;         /* these three likewise */
    uint16_t volume;               /* a symbol */
    uint8_t meter;                 /* of one that stands for files that are left out; or 0 */
    uint8_t unwanted_apis;         /* a bit for each whose calls on it are left out */
    bool has_no_offset;            /* a pipe or a terminal */
    bool has_growing_layout;       /* on Lustre, one that writing adds to */
    atomic_int holders;            /* these three are for probe/storage/name_cache.h */
    _Atomic uint32_t used_at;
    uint32_t capacity;
    char *name;
};

static inline void file_describe(const struct io_file *file, uint64_t fields[NAME_WIDTH])
{
    fields[NAME_NUMBER] = file->number;
    fields[NAME_BLOCK_SIZE] = file->block_size;
    fields[NAME_IN_ROOT] = 0;
    fields[NAME_KIND] = NAMES_FILE;
    fields[NAME_VOLUME] = file->volume;
    fields[NAME_INODE] = file->inode;
    fields[NAME_BIRTH] = file->birth;
    fields[NAME_IS_PIPE] = file->has_no_offset;
}
