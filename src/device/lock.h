/* One lock guards all buffers and contexts. Copying data and running kernels happen outside it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define NO_DEADLINE UINT64_MAX

void device_lock(void);
void device_unlock(void);

/* Unlocks until the next announcement, or spuriously. False once clock_now() passed `deadline`. */
bool device_await_change(uint64_t deadline);
void device_announce_change(void);

/* In a forked child, whose parent forked while holding the lock. Leaves it unlocked. */
void device_lock_reset(void);
