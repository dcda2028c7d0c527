#include "store/write/collector.h"

#include "base/os/clock.h"
#include "base/os/rawio.h"

#include <linux/futex.h>

void collector_open(struct collector *collector)
{
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    collector->is_counter_steady = counter_is_steady();
    if (pthread_mutex_init(&collector->life, &kind) == 0)
        pthread_mutex_lock(&collector->life);
}

void collector_close(struct collector *collector)
{
    if (collector_is_there(collector))
        pthread_mutex_unlock(&collector->life);
}

void collector_wait(struct collector *collector, uint32_t seen, uint64_t nanoseconds)
{
    struct timespec patience = {(time_t)(nanoseconds / NS_PER_SECOND),
                                (long)(nanoseconds % NS_PER_SECOND)};
    KERNEL(futex, (uintptr_t)&collector->bell, FUTEX_WAIT, seen, (uintptr_t)&patience);
}

/* The mutex's first word has its holder's id, which the kernel clears when that dies. To try the
 * lock would make another process take this one for the collector. */
bool collector_is_there(const struct collector *collector)
{
    return collector &&
           __atomic_load_n((const uint32_t *)&collector->life, __ATOMIC_SEQ_CST) & FUTEX_TID_MASK;
}

void collector_ring(struct collector *collector)
{
    collector->bell++;
    KERNEL(futex, (uintptr_t)&collector->bell, FUTEX_WAKE, 1);
}
