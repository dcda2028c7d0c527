/* Darshan's logs, of formats 3.00 to 3.41. */
#pragma once

#include "launch/process/darshan_setup.h"
#include "storage/transform/alias.h"

/* By its first bytes; true also for a format that cannot be read, so that it is refused by name. */
bool darshan_recognises(int fd);

/* Fails, saying why, if its header or format is such that nothing could be read. */
bool darshan_is_readable(int fd, struct error *error);

/* Takes over `fd`, which the job keeps for its trace. What is damaged is added to `damage`, and the
 * rest is read. Free the job, even on failure. */
bool darshan_read(struct io_job *job, int fd, const char *path, const struct selection *selection,
                  struct messages *damage, struct error *error);

/* Zeroed is fine. */
struct log_options {
    const struct aliases *aliases;     /* for the hosts in the trace */
    const struct darshan_setup *setup; /* whose rules choose the records */
    bool lacks_thread_ids;             /* since Darshan 3.5 cannot read a trace that has them */
};

/* In format 3.41. Adds to `losses` what the format cannot hold. The stream's owner checks it for
 * errors. */
bool darshan_write(struct io_job *job, const struct log_options *options, FILE *stream,
                   struct messages *losses, struct error *error);
