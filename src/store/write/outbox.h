/* How a spool's chunks reach the recording.
 *
 * A writer that has a collector leaves each chunk's content in its outbox, a queue in the spool,
 * and the collector compresses and appends it. Other writers do that at once, and use the outbox
 * only while they are out of descriptors.
 *
 * Anyone may empty an outbox at any time. One copies the content out, makes sure that nobody has
 * taken it meanwhile, appends it, and only then takes it. So at worst a chunk is appended twice. */
#pragma once

#include "store/format/chunk.h"
#include "store/write/spool_layout.h"

/* Memory to make a chunk in. A chunk's content, of up to LANE_MAX_SIZE staged bytes, comes first,
 * and has spool_content_size bytes. */
size_t spool_scratch_size(void);
size_t spool_content_size(void);

/* Sends the content in `scratch`. Threads with scratch memory of their own may call this side by
 * side. */
bool outbox_send(const struct spool *spool, struct chunk_header chunk, uint8_t *scratch,
                 size_t size, struct error *error);

static inline uint64_t outbox_waiting(const struct spool_header *header)
{
    uint64_t taken = header->outbox.taken;
    return header->outbox.put - taken;
}

/* `header` is at the start of a mapping that has the outbox. The content in `scratch` stays. */
bool outbox_empty(struct spool_header *header, uint8_t *scratch, struct error *error);
/* The same for the spool of a running writer. */
bool outbox_collect(const char *path, uint8_t *scratch, struct error *error);
