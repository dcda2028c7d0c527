/* The calls that open, copy and close descriptors. */
#pragma once

#include "replay/storage/plan/planner.h"

/* Each returns whether the call is replayed. */
bool plan_open(struct planner *planner);
bool plan_close(struct planner *planner);
bool plan_dup(struct planner *planner, struct descriptor *descriptor, struct io_step step);
/* It was inherited, or its opening lies outside the trace. A file that has been removed
 * since cannot be opened again, so another stands in for it. */
struct descriptor *open_unseen(struct planner *planner);
/* On DAOS, a removed file reads as empty, and what is written to it is never freed. So another
 * stands in for it until it is closed. Gives the descriptor to use, or NULL. */
struct descriptor *reopen_if_lost(struct planner *planner, struct descriptor *descriptor);

uint64_t key_of_call(const struct call *call, uint32_t handle);
void add_file_step(struct planner *planner, struct io_step step, bool is_timed);
