/* Makes the plan of a replay from a job's trace. */
#pragma once

#include "replay/storage/plan/plan.h"
#include "replay/storage/plan/terms.h"
#include "storage/counters/job.h"

/* Into a plan that has been begun. The figures are allocated, even on failure. */
bool plan_job(struct plan *plan, struct io_job *job, struct planning *planning,
              struct error *error);
