/* When and which of a buffer's bytes go into the recording. Ranges are positions in the buffer's
 * memory. Input is never taken from bytes that an unfinished run is bound to: the device may be
 * writing them, and a replay would then verify itself. */
#pragma once

#include "probe/xrt/objects.h"

/* Stores what new memory holds, where that can matter before its first use. */
void contents_take_initial(struct memory *memory);
/* The same for the part of known memory that a new user buffer lies over. */
void contents_take_aliased(struct memory *memory, struct range range);
/* Before the device may read the range: what was never stored, what is owed, and, when scanning,
 * what has changed. */
void contents_take_for_use(struct object *buffer, struct range range);
/* When scanning: changes that only the host can have made. */
void contents_scan_for_writes(struct object *buffer, struct range range);
/* When scanning: changes since a run that has now finished began. */
void contents_scan_after_run(struct object *buffer);

void contents_take_upload(struct object *buffer, struct range range);
void contents_take_download(struct object *buffer, struct range range);
/* bo::write and bo::read, whose bytes are in the program's own memory. */
void contents_take_written(struct object *buffer, struct event event, const uint8_t *data);
void contents_take_read(struct object *buffer, struct event event, const uint8_t *data);
/* XRT itself changed the range, as it will in a replay. */
void contents_accept(struct object *buffer, struct range range);

/* The recording begins here, so no memory's bytes are in it. */
void contents_forget_all(void);
/* Stores what the device has in the parts of the range that date from before that. */
void contents_restore(struct object *buffer, struct range range);
/* The recording ends here: stores the results that the program has not read. */
void contents_take_final(void);
