/* Follows the sizes of files, infers those that the originals had, and has a thread wait for the
 * data that others wrote. Threads that use different parts of a file do not wait for one another.
 */
#pragma once

#include "replay/storage/plan/tree.h"

/* Zeroed but for the tree is ready. */
struct contents {
    struct tree *tree;
    struct stamp *stamps; /* of the latest writes, by the hash of a file and a piece of it */
};

/* False if the file will be too short for it. A read of nothing stands at the file's end, unless
 * this leaves the size beyond that. */
bool content_read(struct contents *contents, struct node *node, struct range range);
void content_write(struct contents *contents, struct node *node, struct range range, bool appends);
void content_truncate(struct contents *contents, struct node *node, uint64_t size);
/* For a call that depends on a file's size, or a folder's names; and one that changes the latter.
 */
void content_observe(struct contents *contents, struct node *node);
void content_extend(struct contents *contents, struct node *node);

void contents_free(struct contents *contents);
