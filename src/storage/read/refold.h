/* Makes a stream's tallies and heat maps again, from its trace. */
#pragma once

#include "storage/read/captured.h"

/* Gives them as a spool's flusher does, and returns the number of operations. */
uint64_t refold_trace(struct io_job *job, struct captured_stream *stream,
                      void (*take)(void *context, uint32_t file, uint8_t api, struct cursor packed),
                      void *context);
