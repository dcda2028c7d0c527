#pragma once

#include "storage/read/captured.h"

/* Says which files the probe has left out, and how much was done to them. */
void state_files_left_out(struct io_job *job);
