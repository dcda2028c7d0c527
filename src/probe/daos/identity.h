/* Which container and object a handle stands for. DAOS is asked only what it can answer from the
 * client's own memory, so there is never a call to a server. */
#pragma once

#include "probe/core/libc_call.h"
#include "probe/daos/abi.h"
#include "probe/storage/files.h"

/* The UUIDs of the pool and the container; zeros where they could not be had. */
struct container {
    struct trie_node node;
    uint64_t uuids[OBJECT_HIGH];
};

/* Never NULL. Not for use in a completion callback, where DAOS holds locks. */
const struct container *container_of_handle(word handle);
void container_forget(word handle);

/* Its record id is Darshan's: the hash of the two UUIDs and the object id. */
struct io_file *object_in(const struct container *container, struct object_id id);
void object_learn_shape(struct io_file *file, uint64_t cell_size, uint64_t chunk_size);

/* Calls a function of DAOS's that this version may lack, and fails if it does. Gives its result. */
int daos_ask(struct real *function, word a, word b, word c);
