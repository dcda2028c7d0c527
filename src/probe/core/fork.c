#include "probe/core/fork.h"

#include "arch/arch.h"
#include "base/os/threads.h"
#include "probe/books/children.h"
#include "probe/core/core.h"
#include "probe/core/libc_call.h"

#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>

enum {
    /* No code of ours runs as a vfork returns, and a signal handler may come before it starts. So
     * the parent's doubt wears off over this many calls. */
    DOUBTS = 32,
};

atomic_uint sharing_count = 1;
__thread unsigned vfork_doubts;

bool resolve_vfork_doubt(void)
{
    /* It finds a stream that is not its own, where the child of a fork finds none. */
    if (probe_epoch() && !probe_has_begun())
        return true;
    vfork_doubts--;
    return false;
}

/* What the child records goes to the parent's stream, which it must not be the one to begin. */
static void expect_vfork_child(void)
{
    probe_begin();
    vfork_doubts = DOUBTS;
}

static struct real real_vfork = {.name = "vfork"};

__attribute__((used)) static libc_function *prepare_vfork(void)
{
    note_sharing();
    expect_vfork_child();
    return real_function(&real_vfork);
}

/* A wrapper's frame would not survive the child, so this one leaves none. */
FRAMELESS_WRAPPER(vfork, prepare_vfork)

static struct real real_clone = {.name = "clone"};

EXPORT long wrap_clone(word function, word stack, word flags, word argument, word parent_id,
                       word storage, word child_id) __asm__("clone");
long wrap_clone(word function, word stack, word flags, word argument, word parent_id, word storage,
                word child_id)
{
    note_sharing();
    if (flags & CLONE_VM && !(flags & (CLONE_THREAD | CLONE_SETTLS)))
        expect_vfork_child();
    return real_function(&real_clone)(function, stack, flags, argument, parent_id, storage,
                                      child_id);
}

static long fork_without_handlers(const struct libc_call *call)
{
    note_sharing();
    children_before_fork();
    long child = invoke_int(call);
    children_after_fork(child == 0);
    return child;
}

static long send_message(const struct libc_call *call, word message)
{
    long result = invoke(call);
    if (result >= 0 && ((const struct msghdr *)message)->msg_controllen > 0)
        note_sharing();
    return result;
}

// clang-format off
WRAP_SINCE(2, 34, _Fork, fork_without_handlers(call))
WRAP(sendmsg, send_message(call, b))
// clang-format on

/* For what other threads opened during the fork. */
static void note_sharing_again(void)
{
    if (!is_single_threaded())
        note_sharing();
}

static void before_fork(void)
{
    note_sharing();
    children_before_fork();
}

static void after_fork_in_parent(void)
{
    note_sharing_again();
    children_after_fork(false);
}

static void after_fork_in_child(void)
{
    note_sharing_again();
    children_after_fork(true);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}
