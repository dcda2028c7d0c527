#include "device/lock.h"

#include "base/os/clock.h"

#include <errno.h>
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

void device_lock(void)
{
    pthread_mutex_lock(&mutex);
}

void device_unlock(void)
{
    pthread_mutex_unlock(&mutex);
}

bool device_await_change(uint64_t deadline)
{
    if (deadline == NO_DEADLINE)
        return pthread_cond_wait(&changed, &mutex) == 0;
    struct timespec until = {(time_t)(deadline / NS_PER_SECOND), (long)(deadline % NS_PER_SECOND)};
    return pthread_cond_clockwait(&changed, &mutex, CLOCK_MONOTONIC, &until) != ETIMEDOUT;
}

void device_announce_change(void)
{
    pthread_cond_broadcast(&changed);
}

void device_lock_reset(void)
{
    pthread_cond_init(&changed, NULL);
    device_unlock();
}
