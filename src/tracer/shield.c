#include "tracer/shield.h"

#include "base/os/process.h"
#include "base/os/system_calls.h"

#include <signal.h>
#include <sys/ptrace.h>

static uint64_t bit_of(uint64_t signal)
{
    return UINT64_C(1) << (signal - 1) % 64;
}

static uint64_t ignored_signals(const struct traced_thread *thread)
{
    static char status[1 << 16]; /* the list of groups comes first */
    struct traced_process *process = thread->process;
    if (!process->knows_signals && process_read(thread->id, "status", status, sizeof status)) {
        uint64_t by_default = bit_of(SIGCHLD) | bit_of(SIGURG) | bit_of(SIGWINCH);
        process->ignored_signals = status_number(status, "\nSigIgn:", 16) |
                                   (by_default & ~status_number(status, "\nSigCgt:", 16));
        process->knows_signals = true;
    }
    return process->ignored_signals;
}

/* The kernel resumes all others. One that brings a mask of its own expects to be interrupted. */
static bool can_be_cut_short(const struct traced_call *call, uint64_t number,
                             const uint64_t arguments[6])
{
    const struct traced_file *file = call->descriptions[0] ? call->descriptions[0]->file : NULL;
    switch (number) {
    case SYS_read:
    case SYS_readv:
    case SYS_write:
    case SYS_writev:
        return !file || !S_ISREG(file->status.mode);
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_io_uring_enter:
        return !arguments[4];
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
    case SYS_accept:
    case SYS_accept4:
    case SYS_connect:
    case SYS_copy_file_range:
    case SYS_getrandom:
    case SYS_io_getevents:
    case SYS_recvfrom:
    case SYS_recvmmsg:
    case SYS_recvmsg:
    case SYS_rt_sigtimedwait:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_sendfile:
    case SYS_sendmmsg:
    case SYS_sendmsg:
    case SYS_sendto:
    case SYS_splice:
        return true;
    default:
        return false;
    }
}

void shield_raise(struct traced_thread *thread, uint64_t number, const uint64_t arguments[6])
{
    uint64_t mask;
    thread->sets_action = number == SYS_rt_sigaction && arguments[1];
    if (!can_be_cut_short(&thread->call, number, arguments) || !ignored_signals(thread) ||
        ptrace(PTRACE_GETSIGMASK, thread->id, sizeof mask, &mask) != 0)
        return;
    thread->own_mask = mask;
    thread->shielded = ignored_signals(thread) & ~mask;
    mask |= thread->shielded;
    if (thread->shielded)
        ptrace(PTRACE_SETSIGMASK, thread->id, sizeof mask, &mask);
}

void shield_lower(struct traced_thread *thread)
{
    if (thread->sets_action)
        thread->process->knows_signals = false;
    if (thread->shielded)
        ptrace(PTRACE_SETSIGMASK, thread->id, sizeof thread->own_mask, &thread->own_mask);
    thread->shielded = 0;
}

void shield_admit(const struct traced_thread *thread, uint64_t signal)
{
    if (thread && signal && thread->shielded & bit_of(signal) & ~ignored_signals(thread))
        ptrace(PTRACE_INTERRUPT, thread->id, 0, 0);
}
