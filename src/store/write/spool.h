/* A spool is a stream that is being written, kept so that a kill at any instruction loses nothing.
 *
 * Writing each row to the recording would be slow, and rows in the process's own memory would die
 * with it. So they wait in a file on the node, which the process has mapped: what it stores there
 * outlasts it. The file has a header and some lanes, each for rows of one kind.
 *
 * A row is first written behind the lane's last one, where it does not count yet. A single store to
 * the lane's `state` then commits it. A full lane is drained: its rows are encoded as a chunk, the
 * chunk is appended to the recording, and another single store empties the lane and advances its
 * sequence number. A kill between those two steps makes the next drain append the same chunk again,
 * under the same number, and readers drop the repeat.
 *
 * The writer holds a lock on the file through its mapping, so the kernel releases it only at exit,
 * exec or death. Whoever then gets the lock knows that the writer has gone, and finishes the stream
 * with the very code that the writer would have used.
 *
 * Nothing here uses malloc or keeps a descriptor. Callers serialise their use of one spool. */
#pragma once

#include "store/format/chunk.h"
#include "store/format/ending.h"
#include "store/format/table.h"
#include "store/write/destination.h"
#include "store/write/ring.h"

#include <stdatomic.h>

enum {
    SPOOL_MAX_LANES = 1 << 16,
    LANE_MAX_SIZE = 512 << 10,
};

/* A layer may use a lane's memory in a way of its own. It then keeps no bytes in use, appends the
 * lane's chunks itself, and gives a flusher to whoever finishes the stream. */
struct lane {
    uint32_t size; /* with this header */
    uint32_t index;
    uint16_t kind, width;
    /* The next chunk's sequence number above the bytes in use. One store commits a row or a
     * drain, so a kill leaves neither half done: at worst a chunk is written twice. */
    _Atomic uint64_t state;
    uint64_t rows[];
};

struct spool_header {
    _Atomic uint64_t magic; /* set last */
    uint64_t stream;
    uint32_t size; /* of the header, rounded up to whole pages */
    _Atomic uint32_t lane_count;
    int32_t pid;
    bool is_leader;   /* the end of this stream publishes the destination */
    bool is_optional; /* nothing is written of it, unless it gains a lane or ends badly */
    bool minds_space; /* it takes no more rows once store/write/space.h says so */
    _Atomic bool is_being_copied; /* these three are for store/write/spool_copy.h */
    _Atomic uint32_t rewriters, rewrites;
    uint64_t last_alive; /* a time at which the writer was */
    uint64_t next_look;
    struct ending ending;
    struct ring ring;
    struct destination destination;
};

struct spool {
    struct spool_header *header;
    struct lane **lanes;
    uint64_t file_size;
    uint8_t *scratch;
    char path[PATH_MAX]; /* empty for a spool in private memory */
};

/* Appends what the lanes of a layer's own form still hold. It may be called again after a failure
 * or a kill, and must then append the same chunks. */
typedef bool spool_flusher(struct spool *spool, struct error *error);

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

/* A row may refer to rows of earlier lanes: those reach the recording first. */
struct lane *spool_add_lane(struct spool *spool, uint16_t kind, uint16_t width, uint32_t size,
                            struct error *error);

/* A lane that may stay nearly empty. Only its first `reserved` bytes may be touched, until
 * spool_reserve_rest has succeeded. */
struct lane *spool_add_sparse_lane(struct spool *spool, uint16_t kind, uint16_t width,
                                   uint32_t size, uint32_t reserved, struct error *error);
bool spool_reserve_rest(const struct spool *spool, const struct lane *lane, uint32_t reserved,
                        struct error *error);

/* Room for a row with a tail of up to `tail_size` bytes. The row counts once it is committed. */
struct staged_row *spool_reserve(struct spool *spool, struct lane *lane, size_t tail_size,
                                 struct error *error);
void lane_commit(struct lane *lane, size_t tail_size);

/* Drains `lane` and the lanes before it. */
bool spool_drain(struct spool *spool, const struct lane *lane, struct error *error);

/* Memory to make a chunk in. A chunk's content, of up to LANE_MAX_SIZE staged bytes, comes first.
 */
size_t spool_scratch_size(void);
/* Appends the content in `scratch` as a chunk of the lane, with the sequence in `header`. Threads
 * with scratch memory and lanes of their own may call this side by side. */
bool spool_append(const struct spool *spool, struct lane *lane, struct chunk_header header,
                  uint8_t *scratch, size_t size, struct error *error);

/* For content of any size and kind, which is elsewhere. `workspace` has spool_workspace_size bytes,
 * starts zeroed and is kept between calls. */
size_t spool_workspace_size(void);
bool spool_append_content(const struct spool *spool, struct lane *lane, struct chunk_header header,
                          struct cursor content, uint8_t *workspace, struct error *error);

/* Drains every lane, ends the stream, publishes the recording if this stream is its leader, and
 * removes the spool's file. After a failure that file stays, for another try. */
bool spool_finish(struct spool *spool, spool_flusher *flush, struct error *error);

/* Unmaps the spool, which gives up its lock. */
void spool_release(struct spool *spool);
