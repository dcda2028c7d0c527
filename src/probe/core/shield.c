#include "probe/core/shield.h"

#include "base/os/rawio.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    KEPT_ROOMS = 64,
};

static char *_Atomic kept_rooms[KEPT_ROOMS];
static __thread bool is_shielded;

/* Threads start at different places, so that they seldom share a cache line. */
static char *_Atomic *place_of(size_t attempt)
{
    size_t first = (uintptr_t)&is_shielded * 0x9e3779b97f4a7c15 >> 58;
    return &kept_rooms[(first + attempt) % KEPT_ROOMS];
}

char *room_take(void)
{
    for (size_t i = 0; i < KEPT_ROOMS; i++) {
        char *room = *place_of(i) ? atomic_exchange(place_of(i), NULL) : NULL;
        if (room)
            return room;
    }
    int saved_errno = errno;
    char *room = raw_map(-1, 0, ROOM_SIZE);
    errno = saved_errno;
    return room;
}

void room_give_back(char *room)
{
    for (size_t i = 0; i < KEPT_ROOMS; i++)
        if (atomic_compare_exchange_strong(place_of(i), &(char *){NULL}, room))
            return;
    munmap(room, ROOM_SIZE);
}

void run_shielded(void (*work)(void *context), void *context)
{
    int saved_errno = errno;
    if (is_shielded) {
        work(context);
        errno = saved_errno;
        return;
    }
    /* The kernel is asked directly, since libc would leave out the signal that cancels threads. A
     * fault that is blocked kills, though the program may mean to handle it. */
    uint64_t original, held = ~(signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGSYS) |
                                signal_bit(SIGTRAP));
    KERNEL(rt_sigprocmask, SIG_BLOCK, (uintptr_t)&held, (uintptr_t)&original, sizeof held);
    is_shielded = true;
    char *stack = room_take();
    if (stack) {
        call_on_stack(context, work, stack + ROOM_SIZE, ROOM_SIZE);
        room_give_back(stack);
    } else {
        work(context);
    }
    is_shielded = false;
    errno = saved_errno;
    KERNEL(rt_sigprocmask, SIG_SETMASK, (uintptr_t)&original, 0, sizeof original);
}
