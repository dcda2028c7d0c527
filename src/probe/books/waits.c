#include "probe/books/waits.h"

#include "base/os/rawio.h"
#include "probe/books/meters.h"
#include "probe/core/core.h"
#include "probe/storage/ticks.h"

#include <sys/wait.h>

enum {
    ENOUGH_WAITS = 1000, /* of other threads, for readers to go by */
};

enum ending_of_wait {
    WOKEN_IF_POSITIVE,
    WOKEN_IF_ZERO,
    SLEEPS,
};

static bool is_main_thread(void)
{
    static __thread uint32_t asked_in;
    static __thread bool is_main;
    if (asked_in != probe_epoch()) {
        is_main = KERNEL(gettid, 0) == KERNEL(getpid, 0);
        asked_in = probe_epoch();
    }
    return is_main;
}

static void meter_wait(uint64_t time)
{
    const struct spool_header *header = probe_header();
    uint64_t longest = header ? meter_sum(header, METER_LONGEST_WAIT) : time;
    meter_add(METER_WAITED, time);
    meter_add(METER_WAITS, 1);
    if (time > longest)
        meter_add(METER_LONGEST_WAIT, time - longest);
}

/* A forked child that has done nothing else needs no stream for this. */
static long observe_wait(const struct libc_call *call, enum ending_of_wait ending, bool may_block)
{
    static __thread unsigned own_waits;
    bool is_main = may_block && probe_epoch() && is_main_thread();
    uint64_t start = is_main ? ticks_now() : 0;
    long result = invoke(call);
    bool was_woken = ending == WOKEN_IF_ZERO ? (int)result == 0 : (int)result > 0;
    if (!may_block || !probe_epoch())
        return result;
    uint64_t time = is_main ? range_size((struct range){start, ticks_now()}) : 0;
    if (is_main && ending == SLEEPS)
        meter_add(METER_SLEPT, time);
    else if (is_main && was_woken)
        meter_wait(time);
    else if (ending == WOKEN_IF_ZERO && was_woken && own_waits++ < ENOUGH_WAITS)
        meter_add(METER_OTHERS_WAITS, 1);
    return result;
}

long observe_receiving(const struct libc_call *call)
{
    return observe_wait(call, WOKEN_IF_POSITIVE, true);
}

// clang-format off
WRAP(nanosleep,       observe_wait(call, SLEEPS, true))
WRAP(clock_nanosleep, observe_wait(call, SLEEPS, true))
WRAP(usleep,          observe_wait(call, SLEEPS, true))
WRAP(sleep,           observe_wait(call, SLEEPS, true))
WRAP(select,          observe_wait(call, (int)a ? WOKEN_IF_POSITIVE : SLEEPS, true))
WRAP(poll,            observe_wait(call, WOKEN_IF_POSITIVE, (int)c))
WRAP(epoll_wait,      observe_wait(call, WOKEN_IF_POSITIVE, (int)d))
WRAP(wait,            observe_wait(call, WOKEN_IF_POSITIVE, true))
WRAP(waitpid,         observe_wait(call, WOKEN_IF_POSITIVE, !(c & WNOHANG)))
WRAP(sem_wait,        observe_wait(call, WOKEN_IF_ZERO, true))
WRAP(sem_timedwait,   observe_wait(call, WOKEN_IF_ZERO, true))
WRAP_SINCE(2, 30, sem_clockwait, observe_wait(call, WOKEN_IF_ZERO, true))
WRAP_SINCE(2, 34, sem_clockwait, observe_wait(call, WOKEN_IF_ZERO, true)) /* moved to libc */
// clang-format on
