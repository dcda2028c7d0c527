/* What a job's calls took, as recorded or as replayed. It is all words, so that those of several
 * threads, hosts and iterations add up word by word. */
#pragma once

#include "storage/record/latency.h"

#include <stddef.h>

struct call_sums {
    uint64_t calls, bytes, time;
};

struct kind_figures {
    struct call_sums sums;
    struct latencies latencies; /* as those of reads */
};

struct file_figures {
    struct call_sums of[DIRECTIONS + 1]; /* the last has all other calls */
};

struct figures {
    size_t file_count;
    uint64_t elapsed;
    struct kind_figures kinds[OP_KIND_COUNT];
    struct file_figures files[];
};

size_t figures_size(size_t file_count);
struct figures *figures_new(size_t file_count);
/* Makes room for the file, if need be. */
void figures_add(struct figures **figures, uint32_t file, unsigned kind, uint64_t bytes,
                 uint64_t time);
struct call_sums figures_total(const struct figures *figures);

/* Several threads or processes may do so at once. */
void add_words(void *sums, const void *more, size_t size);

static inline void call_sums_add(struct call_sums *sums, uint64_t bytes, uint64_t time)
{
    *sums = (struct call_sums){sums->calls + 1, sums->bytes + bytes, sums->time + time};
}

static inline void count_call(struct kind_figures kinds[], struct file_figures *file, unsigned kind,
                              uint64_t bytes, uint64_t time)
{
    call_sums_add(&kinds[kind].sums, bytes, time);
    if (time) /* a call that a buffer served has none */
        latencies_add(&kinds[kind].latencies, OP_READ, time);
    call_sums_add(&file->of[kind < DIRECTIONS ? kind : DIRECTIONS], bytes, time);
}

static inline uint64_t bytes_of(const struct op *op)
{
    return op->kind < DIRECTIONS ? op->length : 0;
}
