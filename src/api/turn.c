#include "api/turn.h"

#include "base/app/alloc.h"

#include <pthread.h>
#include <setjmp.h>
#include <stdio.h>

static pthread_mutex_t turn = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local jmp_buf *way_out;

void turn_take(void)
{
    pthread_mutex_lock(&turn);
}

void turn_give(void)
{
    pthread_mutex_unlock(&turn);
}

static void leave_for_lack_of_memory(void)
{
    longjmp(*way_out, 1);
}

static bool run_or_leave(task *work, void *context, struct error *error, jmp_buf *here)
{
    if (setjmp(*here))
        return fail(error, "out of memory");
    return work(context, error);
}

bool run_guarded(task *work, void *context, struct error *error)
{
    jmp_buf here, *outer = way_out;
    way_out = &here;
    on_lack_of_memory = leave_for_lack_of_memory;
    bool is_done = run_or_leave(work, context, error, &here);
    way_out = outer;
    return is_done;
}

bool run_in_turn(task *work, void *context, struct error *error)
{
    turn_take();
    bool is_done = run_guarded(work, context, error);
    turn_give();
    return is_done;
}

bool perform(task *work, void *context, struct weft_error *error)
{
    struct error cause;
    bool is_done = run_in_turn(work, context, &cause);
    if (!is_done && error)
        snprintf(error->text, sizeof error->text, "%s", cause.text);
    return is_done;
}
