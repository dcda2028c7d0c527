/* What a recording says of its files besides their counters. */
#pragma once

#include "storage/read/captured.h"

/* From a row that names the file. */
void file_facts_take_identity(struct job_file *file, const struct captured_stream *stream,
                              const uint64_t fields[NAME_WIDTH]);

/* Once all streams have been read, and the tallies grouped: gives the job its hints, and files
 * their last names. */
void file_facts_resolve(struct io_job *job);
