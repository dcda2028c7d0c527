/* DAOS's objects among a job's files. */
#pragma once

#include "base/text/text.h"
#include "storage/counters/job.h"

/* From a row of CHUNK_IO_OBJECTS. Several rows, of any processes, may each know a part. */
struct job_file *objects_add(struct io_job *job, const uint64_t fields[OBJECT_WIDTH],
                             struct cursor path);

/* A process that got a folder's handle from another knows only the paths below it. This adds the
 * rest. */
void objects_complete_paths(struct io_job *job);

/* What to call a file under a module: for DAOS, and for want of a path, "HIGH.LOW". Never
 * NULL. */
const char *file_label(const struct job_file *file, const struct module *module,
                       struct short_text *scratch);
