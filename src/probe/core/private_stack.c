#include "probe/core/private_stack.h"

#include "arch/arch.h"
#include "base/os/checkers.h"
#include "base/os/rawio.h"
#include "probe/core/pool.h"

#include <signal.h>
#include <sys/mman.h>

static struct pool kept_scratch;
static __thread bool is_on_private_stack;

char *scratch_take(void)
{
    int saved_errno = errno;
    char *scratch = pool_take(&kept_scratch) ?: raw_map(-1, 0, SCRATCH_SIZE);
    errno = saved_errno;
    return scratch;
}

void scratch_give_back(char *scratch)
{
    if (!pool_keep(&kept_scratch, scratch))
        raw_unmap(scratch, SCRATCH_SIZE);
}

void run_on_private_stack(void (*work)(void *context), void *context)
{
    int saved_errno = errno;
    if (is_on_private_stack) {
        work(context);
        errno = saved_errno;
        return;
    }
    /* The kernel is asked directly, since libc would leave out the signal that cancels threads. A
     * fault that is blocked kills, though the program may mean to handle it. */
    uint64_t original, held = ~(signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGSYS) |
                                signal_bit(SIGTRAP));
    bool is_held =
        0 == KERNEL(rt_sigprocmask, SIG_BLOCK, (uintptr_t)&held, (uintptr_t)&original, sizeof held);
    is_on_private_stack = true;
    /* Valgrind loses track of a thread that changes to a stack near its own. */
    char *stack = checkers_are_running() ? NULL : scratch_take();
    if (stack) {
        call_on_stack(context, work, stack + SCRATCH_SIZE, SCRATCH_SIZE);
        scratch_give_back(stack);
    } else {
        work(context);
    }
    is_on_private_stack = false;
    errno = saved_errno;
    if (is_held)
        KERNEL(rt_sigprocmask, SIG_SETMASK, (uintptr_t)&original, 0, sizeof original);
}
