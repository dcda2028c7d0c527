/* What a stream says of each file apart from its operations: its name, object and layout. */
#pragma once

#include "probe/storage/file.h"
#include "store/write/spool.h"

/* While inside the probe, before a stream's first operation on the file. */
bool catalog_announce(struct spool *spool, struct io_file *file, struct error *error);
/* From outside, once something is announced: appends the waiting names to the recording. */
bool catalog_drain(struct error *error);

/* From outside: the value of a file's attribute lustre.lov. */
void catalog_add_layout(struct io_file *file, const void *bytes, size_t size);
