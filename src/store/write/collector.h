/* The page that `weft record` shares with the processes on its node, so that it can work for them.
 *
 * As their collector it appends the chunks that they put in their outboxes, and finishes their
 * streams once they have ended. That saves them time, and spares them a descriptor that one of
 * their own threads could have been given. A process whose collector is absent, slow or dead does
 * the same work itself, with the same code.
 *
 * The collector holds a robust mutex for as long as it takes work. So a process learns without a
 * system call that it has gone, even if it was killed. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    OFFSET_WATCHES = 256,
};

struct collector {
    pthread_mutex_t life;
    _Atomic uint32_t bell;  /* a futex */
    atomic_int left;        /* the streams that wait for it to finish them */
    atomic_bool must_poll;  /* some process may not ring */
    bool is_counter_steady; /* as counter_is_steady found */
    atomic_uint advances;   /* see probe/stacks/sampling.c */
    atomic_bool has_stacks; /* some process has taken one */
    _Alignas(64) _Atomic uint64_t watches[OFFSET_WATCHES]; /* see probe/storage/offsets.h */
};

/* For the collector; these two on one thread. */
void collector_open(struct collector *collector);
void collector_close(struct collector *collector);
/* Until the bell is no longer at `seen`, or for so long. */
void collector_wait(struct collector *collector, uint32_t seen, uint64_t nanoseconds);

/* It may be NULL. What was done before a true answer is seen by the collector's last sweep. */
bool collector_is_there(const struct collector *collector);
void collector_ring(struct collector *collector);
