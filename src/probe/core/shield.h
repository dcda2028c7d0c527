/* A wrapper may be called on a signal handler's small stack, and be interrupted by another handler.
 * So whatever needs room or a lock runs behind a shield. All of this leaves errno alone. */
#pragma once

enum {
    ROOM_SIZE = 128 << 10,
};

/* Working memory, without a lock. NULL when there is none. */
char *room_take(void);
void room_give_back(char *room);

/* Runs `work` on a stack of its own, with signals and cancellation held off. */
void run_shielded(void (*work)(void *context), void *context);
