#include "probe/core/private_stack.h"

#include "base/os/rawio.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    KEPT_SCRATCH = 64,
};

static char *_Atomic kept_scratch[KEPT_SCRATCH];
static __thread bool is_on_private_stack;

/* Threads start at different places, so that they seldom share a cache line. */
static char *_Atomic *place_of(size_t attempt)
{
    size_t first = (uintptr_t)&is_on_private_stack * 0x9e3779b97f4a7c15 >> 58;
    return &kept_scratch[(first + attempt) % KEPT_SCRATCH];
}

char *scratch_take(void)
{
    for (size_t i = 0; i < KEPT_SCRATCH; i++) {
        char *scratch = *place_of(i) ? atomic_exchange(place_of(i), NULL) : NULL;
        if (scratch)
            return scratch;
    }
    int saved_errno = errno;
    char *scratch = raw_map(-1, 0, SCRATCH_SIZE);
    errno = saved_errno;
    return scratch;
}

void scratch_give_back(char *scratch)
{
    for (size_t i = 0; i < KEPT_SCRATCH; i++)
        if (atomic_compare_exchange_strong(place_of(i), &(char *){NULL}, scratch))
            return;
    munmap(scratch, SCRATCH_SIZE);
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
    KERNEL(rt_sigprocmask, SIG_BLOCK, (uintptr_t)&held, (uintptr_t)&original, sizeof held);
    is_on_private_stack = true;
    char *stack = scratch_take();
    if (stack) {
        call_on_stack(context, work, stack + SCRATCH_SIZE, SCRATCH_SIZE);
        scratch_give_back(stack);
    } else {
        work(context);
    }
    is_on_private_stack = false;
    errno = saved_errno;
    KERNEL(rt_sigprocmask, SIG_SETMASK, (uintptr_t)&original, 0, sizeof original);
}
