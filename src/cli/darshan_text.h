/* A job as `darshan-parser` and `darshan-dxt-parser` lay it out, for the scripts that read them. */
#pragma once

#include "io/job.h"

void darshan_print_header(const struct io_job *job);

/* Returns whether some counts of common values are lower bounds. */
bool darshan_print_records(const struct io_job *job, const struct module *module);
void darshan_print_heat_maps(const struct io_job *job);
void darshan_print_totals(const struct io_job *job, const struct module *module);
void darshan_print_performance(const struct io_job *job, const struct module *module);
bool darshan_print_trace(struct io_job *job, struct error *error);
