/* Darshan logs and the recordings of earlier releases hold command lines as they were typed. Their
 * secrets are masked as they are read, so that nothing made from them has any. */
#pragma once

#include "storage/counters/job.h"
#include "store/read/chunk_file.h"

void mask_recorded_commands(struct recording *recording);
void mask_logged_command(struct io_job *job);

/* Copies a stream's chunks, with the secrets in its notes masked too. */
void copy_stream_masked(struct recording *recording, const struct stream *stream,
                        struct chunk_file *out);
