/* The ways in which bytes move with no call to count: mappings, and io_urings that could not be
 * followed. */
#pragma once

#include "storage/read/file_sums.h"
#include "storage/read/gaps/books.h"

/* Adds to the job's gaps, and to `unobserved`. */
void bypasses_state(struct io_job *job, const struct job_sums *sums, struct unobserved *unobserved);
