/* The traces of DXT_POSIX and DXT_MPIIO: for each file and rank a head, its writes, and its reads.
 */
#pragma once

#include "formats/darshan/log.h"
#include "storage/read/ops.h"

enum {
    DXT_MODULES = 2,
    DXT_HEAD_SIZE = 5 * WORD + LOG_HOST_SIZE,
};

struct dxt_module {
    enum module_id id, traced;
    unsigned first_with_offsets, first_with_threads; /* which is also the newest version */
};

extern const struct dxt_module dxt_modules[DXT_MODULES];

/* NULL unless the module is a trace, in a version that weft knows. */
const struct dxt_module *dxt_module_in(const struct log *log, unsigned id);

/* For a job whose input is a struct log. */
bool dxt_each_transfer(struct io_job *job, const struct transfer_observer *observer,
                       struct error *error);
