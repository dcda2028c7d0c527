#ifndef WEFT_PORTABLE /* for a tool that reads this file on any machine */
#define WEFT_PORTABLE
#endif
#include "arch/arch.h"

#include <dlfcn.h>
#include <errno.h>
#include <ucontext.h>

/* Every process of the probe's makes its first call as it starts, and so not in a signal handler.
 */
long kernel_call(long number, const uintptr_t arguments[6])
{
    static long (*_Atomic next_syscall)(long number, ...);
    const uintptr_t *a = arguments;
    int saved_errno = errno;
    if (!next_syscall)
        next_syscall = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
    long answer = next_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    answer = answer == -1 ? -errno : answer;
    errno = saved_errno;
    return answer;
}

/* musl has none of these, and must still be able to load the probe. */
#pragma weak getcontext
#pragma weak makecontext
#pragma weak setcontext

/* It lies at the top of the new stack, since the old one may have no room for it. */
static __thread __attribute__((tls_model("initial-exec"))) struct stack_switch {
    ucontext_t there, back;
    void (*work)(void *context);
    void *context;
    volatile bool is_done;
} * stack_switch;

static void do_work(void)
{
    stack_switch->work(stack_switch->context);
    stack_switch->is_done = true;
}

void call_on_stack(void *context, void (*work)(void *context), char *top, size_t size)
{
    if (!makecontext) {
        work(context);
        return;
    }
    stack_switch = (struct stack_switch *)top - 1;
    stack_switch->is_done = false;
    stack_switch->work = work;
    stack_switch->context = context;
    getcontext(&stack_switch->there);
    stack_switch->there.uc_stack =
        (stack_t){.ss_sp = top - size, .ss_size = size - sizeof *stack_switch};
    stack_switch->there.uc_link = &stack_switch->back;
    makecontext(&stack_switch->there, do_work, 0);
    /* swapcontext would make a program's AddressSanitizer print a warning. */
    getcontext(&stack_switch->back);
    if (!stack_switch->is_done)
        setcontext(&stack_switch->there);
}

uintptr_t call_for_object(uintptr_t place, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                          uintptr_t e, uintptr_t f, uintptr_t function)
{
    return ((uintptr_t(*)(uintptr_t, ...))function)(place, a, b, c, d, e, f);
}

bool evict_from_cache(const uint8_t *start, uint64_t size)
{
    (void)start, (void)size;
    return false;
}

bool has_wide_vectors(void)
{
    return false;
}
