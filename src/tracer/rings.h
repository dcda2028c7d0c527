/* The io_urings of traced processes: see storage/record/uring/uring.h. All are the tracer's, even
 * where the probe is loaded. */
#pragma once

#include "tracer/process.h"

/* For the calls of the form CONCERNS_RING. */
void rings_enter_call(struct traced_thread *thread);
void rings_leave_call(struct traced_thread *thread, int64_t result);
void rings_note_mapping(struct traced_thread *thread, int fd, uint64_t offset, uint64_t address);

/* While the process's memory is still there: as it exits, or becomes another program. */
void rings_settle(struct traced_thread *thread);
void rings_free(struct traced_process *process);
