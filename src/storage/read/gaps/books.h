/* Compares what the kernel counted with what the probe saw: see storage/record/books.h.
 *
 * A process's count includes those of the children that it waited for, so theirs are taken off. One
 * that had no chance to ask the kernel, because it was killed, is written in Go or was never heard
 * from, passes its doubt on to its parent. What is left over there is then put down to it.
 *
 * Where it is not clear whose child a process was, its bytes are taken off every remainder. So a
 * doubt can hide a gap, and never invents one. */
#pragma once

#include "storage/read/captured.h"

struct unobserved {
    uint64_t rings, mapped_files;
    bool is_sized;                     /* some process lived to ask the kernel */
    uint64_t kernel_bytes[DIRECTIONS]; /* to and from devices, where mappings or rings were used */
    uint64_t unexplained[DIRECTIONS];  /* by recorded calls */
    uint64_t major_faults, fault_time; /* the latter at most, and as far as it is known */
};

/* Adds to the job's gaps, and to `unobserved`. */
void books_balance(struct io_job *job, struct unobserved *unobserved);
