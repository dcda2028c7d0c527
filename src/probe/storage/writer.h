/* Where every storage operation goes: to the journal of the thread that made it. */
#pragma once

#include "probe/storage/files.h"
#include "storage/record/op.h"

/* Fills in the file, and the thread unless it is set. Safe anywhere, and leaves errno alone. */
void io_log(struct io_file *file, const struct op *op);

/* On the private stack: gets now the memory that the process may soon be forbidden to ask for. */
void io_reserve_ahead(void);

uint32_t io_thread_id(void);
/* In storage calls so far. A thread may have taken over the sum of one that has ended. */
uint64_t io_threads_time(void);

/* While set, this thread's calls are the probe's own. */
void io_set_muted(bool is_muted);

/* While inside the probe: what the process has done so far. */
void io_progress(uint64_t progress[PROGRESS_WIDTH]);

/* On the private stack, as the process ends. False if the stream is better left for a sweeper to
 * finish. */
bool io_stop_writing(void);
/* On the private stack: has the probe renew its stream. Gives the old one, or 0 if that has no
 * storage calls.
 */
uint64_t io_renew_stream(void);
