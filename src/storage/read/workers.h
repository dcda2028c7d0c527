/* The processes that a program starts to work for it, as data loaders are started. */
#pragma once

#include "storage/read/captured.h"

#define NOT_RECORDED SIZE_MAX

/* Gives for each of the job's processes the position of the one that started it, or NOT_RECORDED.
 * The caller frees it. A parent's position is below its children's. */
size_t *find_parents(const struct capture *capture);

/* Whether it goes on with its parent's program: after a fork, or as Python's multiprocessing and
 * its like start one afresh. */
bool is_worker_of(const struct process *child, const struct process *parent);
