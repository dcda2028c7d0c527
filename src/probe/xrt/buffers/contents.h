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
/* Stores what the device has in the parts of the range that date from before the window. */
void contents_restore(struct object *buffer, struct range range);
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

/* In these, the caller keeps the memory mapped. */

/* Stores the host's bytes as input, for the cause in `mode`. */
void contents_take(struct object *buffer, struct range range, uint64_t mode);
/* Stores what has changed in a piece as the host's writes, and returns whether anything has. */
bool contents_take_writes(struct object *buffer, struct range piece);
