#include "probe/core/signals.h"

#include "base/os/rawio.h"
#include "probe/core/libc_call.h"

#include <signal.h>

enum {
    PATIENCE_SECONDS = 20,
    HAS_RESTORER = 0x04000000, /* a flag that libc adds to each action that it sets */
};

/* Those that end a process in the usual course of things, with no core dump. */
static struct stream_ender stream;
static const int fatal_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGUSR1, SIGUSR2};

static uint64_t caught; /* a set of signals */
static _Atomic int deadly_signal;
static __thread bool is_ending_process;

static void take_default_action(int number)
{
    uint64_t only = signal_bit(number);
    KERNEL(rt_sigaction, number, (uintptr_t)(const uint64_t[4]){0}, 0, sizeof only);
    KERNEL(rt_sigprocmask, SIG_UNBLOCK, (uintptr_t)&only, 0, sizeof only);
    KERNEL(tgkill, getpid(), KERNEL(gettid, 0), number);
}

void signals_yield_to_death(void)
{
    if (!deadly_signal || is_ending_process || !stream.is_own_process())
        return;
    for (int i = 0; i < PATIENCE_SECONDS; i++)
        KERNEL(nanosleep, (uintptr_t) & (struct timespec){.tv_sec = 1});
    take_default_action(deadly_signal);
}

static void end_by_signal(int number)
{
    uint64_t all = UINT64_MAX;
    if (getpid() == 1) /* the first process of a container, on which it has no effect */
        return;
    KERNEL(rt_sigprocmask, SIG_BLOCK, (uintptr_t)&all, 0, sizeof all);
    if (stream.has_begun() && atomic_compare_exchange_strong(&deadly_signal, &(int){0}, number)) {
        is_ending_process = true;
        stream.end(ENDING_SIGNAL, number);
    }
    signals_yield_to_death();
    take_default_action(number);
}

static bool is_caught(word number)
{
    return (uint32_t)number - 1 < 64 && caught & signal_bit((int)number);
}

static sighandler_t as_set(word number, sighandler_t handler)
{
    return handler == SIG_DFL && is_caught(number) ? end_by_signal : handler;
}

static sighandler_t as_told(sighandler_t handler)
{
    return handler == end_by_signal ? SIG_DFL : handler;
}

static long set_handler(const struct libc_call *call, word number, word handler)
{
    struct libc_call changed = *call;
    changed.arguments[1] = (word)as_set(number, (sighandler_t)handler);
    return (long)as_told((sighandler_t)invoke(&changed));
}

static long set_action(const struct libc_call *call, word number, const struct sigaction *action,
                       struct sigaction *old)
{
    if (!is_caught(number))
        return invoke_int(call);
    struct libc_call changed = *call;
    struct sigaction ours;
    if (action) {
        ours = *action;
        ours.sa_handler = as_set(number, action->sa_handler);
        changed.arguments[1] = (word)&ours;
    }
    long result = invoke_int(&changed);
    if (result == 0 && old && old->sa_handler == end_by_signal) {
        old->sa_handler = SIG_DFL;
        old->sa_flags &= ~HAS_RESTORER;
        old->sa_restorer = NULL;
    }
    return result;
}

static void catch_if_default(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_DFL)
        sigaction(number, &action, NULL);
}

/* With SA_RESETHAND the kernel restores the default behind our back. A handler that uses it, as
 * Node's does, then sends the signal again. */
static long send_signal(const struct libc_call *call, word number)
{
    if (is_caught(number))
        catch_if_default((int)number);
    return invoke_int(call);
}

// clang-format off
WRAP(sigaction,     set_action(call, a, (const struct sigaction *)b, (struct sigaction *)c))
WRAP(signal,        set_handler(call, a, b))
WRAP(bsd_signal,    set_handler(call, a, b))
WRAP(sysv_signal,   set_handler(call, a, b))
WRAP(__sysv_signal, set_handler(call, a, b))
WRAP(sigset,        set_handler(call, a, b))
WRAP(raise,         send_signal(call, a))
WRAP(kill,          send_signal(call, b))
// clang-format on

void signals_catch_fatal(struct stream_ender ender)
{
    stream = ender;
    for (size_t i = 0; getpid() != 1 && i < COUNT_OF(fatal_signals); i++) {
        caught |= signal_bit(fatal_signals[i]);
        catch_if_default(fatal_signals[i]);
    }
}
