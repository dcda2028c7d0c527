/* All that took time, on any layer, in one form. Memory does not grow with it. */
#pragma once

#include "accel/analysis/survey.h"
#include "storage/read/ops.h"
#include "timeline/axis.h"

enum interval_kind {
    INTERVAL_PROCESS,
    INTERVAL_PHASE,
    INTERVAL_READ,
    INTERVAL_WRITE,
    INTERVAL_METADATA,
    INTERVAL_UPLOAD,
    INTERVAL_DOWNLOAD,
    INTERVAL_COPY,
    INTERVAL_WAIT,
    INTERVAL_FRAME,
    INTERVAL_KINDS,
};

extern const char *const interval_kind_names[INTERVAL_KINDS];

struct interval {
    enum interval_kind kind;
    uint64_t start, end; /* on the axis */
    size_t job;
    uint64_t rank, pid, thread; /* the last two are 0 if unknown */
    const char *name;           /* the command, phase, call or kernels */
    uint64_t bytes;
    const char *fault;          /* NULL unless it failed or never ended */
    bool has_number;            /* then: */
    uint64_t number;            /* the frame, or the buffer */
    const struct traced_op *op; /* of storage */
};

typedef void interval_taker(const struct interval *interval, void *context);

/* Its processes, phases and operations. */
bool each_job_interval(struct io_job *job, size_t number, const struct axis *axis,
                       interval_taker *take, void *context, struct error *error);
/* Transfers, waits, and frames as they end. */
void each_accel_interval(struct recording *recording, const struct accel_process *process,
                         const struct axis *axis, interval_taker *take, void *context);
