/* The mappings of files. No call moves their bytes, so as each ends, the kernel is asked how many
 * of them were mapped in, and how many came into the cache. */
#pragma once

#include "probe/core/libc_call.h"

/* Each call has its arguments from `first` on. */
long observe_mmap(const struct libc_call *call, const word first[]);
long observe_munmap(const struct libc_call *call, const word first[]);
long observe_mremap(const struct libc_call *call, const word first[]);
long observe_madvise(const struct libc_call *call, const word first[]);
long observe_msync(const struct libc_call *call, const word first[]);

/* As the process ends, or becomes another program. */
void mappings_settle(void);
bool mappings_were_made(void);
