/* The process's io_urings, whether liburing or `syscall` has set them up.
 * storage/record/uring/uring.h tells how they are followed. */
#pragma once

#include "base/range.h"
#include "probe/core/libc_call.h"

long observe_ring_setup(const struct libc_call *call, word parameters);
long observe_ring_enter(const struct libc_call *call, word fd, word flags);
long observe_ring_register(const struct libc_call *call, word fd, word code, word argument,
                           word count);

/* After a mapping has been made; before one ends. */
void rings_note_mapping(int fd, uint64_t offset, struct range memory);
void rings_note_unmapping(struct range memory);

/* As the process ends, or becomes another program. */
void rings_settle(void);
