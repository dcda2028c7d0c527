#include "device/lock.h"

#include "base/os/clock.h"

#include <errno.h>
#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed;

static void prepare_condition(void)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&changed, &attributes);
}

void device_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare_condition);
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
    return pthread_cond_timedwait(&changed, &mutex, &until) != ETIMEDOUT;
}

void device_announce_change(void)
{
    pthread_cond_broadcast(&changed);
}

void device_lock_reset(void)
{
    prepare_condition();
    device_unlock();
}
