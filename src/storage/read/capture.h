/* Reads the storage layer of one of a recording's jobs, whose ranks are its processes unless
 * it is a launch. */
#pragma once

#include "storage/read/captured.h"
#include "storage/read/ops.h"

/* Adds what is malformed to the recording's damage. */
void capture_read(struct io_job *job, struct recording *recording, size_t number,
                  const struct selection *selection);
/* Replaces all tallies and heat maps by those of the chosen part of the trace. */
void capture_recount(struct io_job *job);

void capture_gather_streams(struct io_job *job);
/* Makes the job last at least until that date. */
void capture_extend(struct io_job *job, uint64_t end_date);
void capture_read_layouts(struct io_job *job);
void capture_read_datasets(struct io_job *job);

/* These give the job's trace. */
void capture_each_op(struct io_job *job, op_taker *take, void *context);
bool capture_each_transfer(struct io_job *job, const struct transfer_observer *observer,
                           struct error *error);

void job_sites_free(struct job_sites *sites);
