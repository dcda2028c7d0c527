/* A wrapper may be called on a signal handler's small stack, and be interrupted by another handler.
 * So whatever needs much stack or a lock runs on a private stack. All of this leaves errno alone.
 */
#pragma once

enum {
    SCRATCH_SIZE = 128 << 10,
};

/* Working memory, without a lock. NULL when there is none. */
char *scratch_take(void);
void scratch_give_back(char *scratch);

/* Runs `work` on a stack of its own, with signals and cancellation held off. */
void run_on_private_stack(void (*work)(void *context), void *context);
