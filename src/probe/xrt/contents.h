/* When and which of a buffer's bytes go into the recording. Ranges are positions in the buffer's
 * memory.
 *
 * A replay must never be given what the device computed, for it would then verify itself. So input
 * is not taken from bytes that an unfinished run is bound to. And since a sync to the device may
 * only flush what a run left there, each memory has a shadow of its bytes as last seen: what still
 * equals a result is stored as one, which a replay does not write. Where host and device share the
 * memory, that takes a look after the run (looks.h). Bytes that had none are exposed, and are
 * stored as possibly a result, for the replay to compare before it writes them. */
#pragma once

#include "probe/xrt/objects.h"

/* Whether any bytes are being recorded. */
bool contents_are_kept(void);

/* Stores what new memory holds, where that can matter before its first use. */
void contents_take_initial(struct memory *memory);
/* The same for the part of known memory that a new user buffer lies over. */
void contents_take_aliased(struct memory *memory, struct range range);
/* Before the device may read the range: what was never stored, and what is owed. */
void contents_take_for_use(struct object *buffer, struct range range);
/* Stores the changes that only the host can have made. */
void contents_scan_for_writes(struct object *buffer, struct range range);

void contents_take_upload(struct object *buffer, struct range range);
void contents_take_download(struct object *buffer, struct range range);
/* bo::write and bo::read, whose bytes are in the program's own memory. */
void contents_take_written(struct object *buffer, struct event event, const uint8_t *data);
void contents_take_read(struct object *buffer, struct event event, const uint8_t *data);
/* XRT itself changed the range in a copy, as it will in a replay. */
void contents_accept_copy(struct object *buffer, struct range range, bool may_hold_results);

/* The recording begins here, so no memory's bytes are in it. */
void contents_forget_all(void);
/* Stores what the device has in the parts of the range that date from before that. */
void contents_restore(struct object *buffer, struct range range);
/* The recording ends here: stores the results that the program has not read. */
void contents_take_final(void);

/* For the looks around a frame. The caller keeps the memory mapped. */

/* Goes through the bytes that are stored and that no run is bound to, a block's piece at a time. */
struct pieces {
    const struct memory *memory;
    struct range rest;
    bool is_of_device; /* then the host's copy may be out of date; set the fields up to here */
    struct range free, stored, piece;
    bool is_exposed;
};

bool pieces_next(struct pieces *pieces);

/* A run is to have these bytes, and no look will follow. */
void contents_expose(struct memory *memory, struct range range);
/* The probe has seen them since, and whatever a run changed is in the shadow. */
void contents_settle(struct memory *memory, struct range range);
/* Stores what has changed in a piece as the host's writes, and returns whether anything has. */
bool contents_take_writes(struct object *buffer, struct range piece);
/* Takes a piece into the shadow as a run's results. `digest` is optional. */
void contents_keep_results(struct memory *memory, struct range piece, enum results results,
                           const uint64_t *digest);
