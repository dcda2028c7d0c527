/* A spool's file and its mappings.
 *
 * The file is sparse, so that a short process pays only for the pages that it uses. A store to a
 * hole would raise SIGBUS on a full file system, so each page is backed before it is touched. The
 * writer has a descriptor only while it creates the file. */
#pragma once

#include "store/write/spool_layout.h"
#include "store/write/spool_share.h"

/* With `path` NULL, the spool is private memory. Fails with errno EEXIST if the file exists. A
 * forked child inherits none of the mappings, and must forget its parent's spool. */
bool spool_create(struct spool *spool, const char *path, const struct destination *destination,
                  uint64_t stream, struct error *error);

enum spool_claim {
    CLAIM_TAKEN,
    CLAIM_IN_USE, /* its writer is alive, or somebody else is finishing it */
    CLAIM_FAILED,
};

/* Opens the spool of a writer that has gone. */
enum spool_claim spool_claim(struct spool *spool, const char *path, struct error *error);

/* Its first page is backed. A row may refer to rows of earlier lanes: those reach the recording
 * first. */
struct lane *spool_add_lane(struct spool *spool, uint16_t kind, uint8_t width, uint32_t size,
                            struct error *error);

/* Makes the first `size` of the `capacity` bytes at `start` safe to touch, of which `*backed` are.
 * Threads may call this side by side, for parts of their own. */
bool spool_back(const struct spool *spool, void *start, uint32_t capacity, uint32_t *backed,
                size_t size, enum spool_need need);

static inline bool spool_back_lane(const struct spool *spool, struct lane *lane, size_t size,
                                   enum spool_need need, struct error *error)
{
    return size <= lane->backed || spool_back(spool, lane, lane->size, &lane->backed, size, need) ||
           fail_errno(error, "cannot extend the spool %s", spool->path);
}

/* For a writer that is about to lose the right to: backs all that it has mapped, if it can. */
void spool_back_ahead(struct spool *spool);

/* Memory that a forked child does not get. With a descriptor, a part of its file. */
void *spool_map(int fd, uint64_t offset, size_t size);

/* Gives up the spool's lock. */
void spool_unmap(struct spool *spool);
