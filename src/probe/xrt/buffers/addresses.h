/* Device addresses that the program handles itself. A replay's buffers have others, so each is
 * recorded as the buffer that it leads to: when it is passed as a scalar, and when it is found
 * stored in a buffer. A program may add a constant to them all, where its kernels see memory
 * through a window. */
#pragma once

#include "probe/xrt/objects.h"

void addresses_forget_all(void);
/* The program has asked for the buffer's address. */
void addresses_add(struct object *buffer, uint64_t address);
/* Such a buffer has died. */
void addresses_forget(const struct object *buffer);

/* Binds the argument if the call's scalar is a buffer's address. If not, adds to `*mode` whatever
 * else it is that would mean nothing in a replay. */
bool addresses_bind_scalar(const struct call *call, struct object *run, uint64_t *mode);
/* Before a start: tries whether some constant makes sense of its runs' stray addresses. */
void addresses_resolve_strays(const struct call *call, struct object *work);

/* Records the addresses among bytes of the host's that have just been stored for this cause. */
void addresses_find_pointers(struct object *buffer, struct range range, uint64_t cause);
