/* A spool is a stream that is being written, kept so that a kill at any instruction loses nothing.
 *
 * Writing each row to the recording would be slow, and rows in the process's own memory would die
 * with it. So they wait in a file on the node, which the process has mapped: what it stores there
 * outlasts it. The file has a header and some lanes, each for rows of one kind.
 *
 * A row is first written behind the lane's last one, where it does not count yet. A single store to
 * the lane's `state` then commits it. A full lane is drained: its rows are encoded as a chunk, the
 * chunk is sent to the recording (store/write/outbox.h), and another single store empties the lane
 * and advances its sequence number. A kill between those two steps makes the next drain append the
 * same chunk again, under the same number, and readers drop the repeat.
 *
 * The writer holds a lock on the file through its mapping, so the kernel releases it only at exit,
 * exec or death. Whoever then gets the lock knows that the writer has gone, and finishes the stream
 * with the very code that the writer would have used.
 *
 * Nothing here uses malloc or keeps a descriptor. Callers serialise their use of one spool. */
#pragma once

#include "store/format/table.h"
#include "store/write/outbox.h"
#include "store/write/spool_memory.h"

/* A spool is named OWNER.WRITER.spool, where the writer is a process id or this: */
#define OWNER_NAME "owner"

/* Appends what the lanes of a layer's own form still hold, and may add notes. It may be called
 * again after a failure or a kill, and must then append the same chunks of those lanes. */
typedef bool spool_flusher(struct spool *spool, struct error *error);

/* Room for a row with a tail of up to `tail_size` bytes. The row counts once it is committed. */
struct staged_row *spool_reserve(struct spool *spool, struct lane *lane, size_t tail_size,
                                 struct error *error);
void lane_commit(struct lane *lane, size_t tail_size);

/* Drains `lane` and the lanes before it, but for private ones. */
bool spool_drain(struct spool *spool, const struct lane *lane, struct error *error);
bool spool_drain_alone(const struct spool *spool, struct lane *lane, uint8_t *scratch,
                       struct error *error);
/* Has the scratch memory ready that these use. */
bool spool_map_scratch(struct spool *spool, struct error *error);

/* For a private lane. Adding a row is safe in a signal handler, and fails if room has to be made.
 */
bool lane_try_adding(struct lane *lane, const uint64_t fields[], struct cursor tail);
bool spool_make_room(const struct spool *spool, struct lane *lane, size_t tail_size,
                     uint8_t *scratch, struct error *error);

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

enum {
    SPOOL_NAME_SIZE = PATH_MAX + 64,
};

/* The path of the owner's own spool, beside the one at `path`. */
void spool_name_owners(const char *path, uint64_t owner, char name[SPOOL_NAME_SIZE]);
/* Of the recording with this owner, in the folder of the spool at `path`. NULL if there is none. */
struct collector *spool_find_collector(const char *path, uint64_t owner);
void spool_drop_collector(struct collector *collector);
