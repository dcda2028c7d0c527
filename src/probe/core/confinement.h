/* Keeps the probe's own system calls from killing a program that confines itself with seccomp.
 *
 * The probe keeps a copy of each filter that the program installs, and runs it on every call of its
 * own. One that would be fatal is not made, and fails with EPERM. Just before, the probe reserves
 * memory and spool, so that with a collector it can go on recording with no call at all. */
#pragma once

#include "probe/core/libc_call.h"

long observe_prctl(const struct libc_call *call, word option, word mode, word program);
long observe_seccomp(const struct libc_call *call, word operation, word program);

/* A new program inherits the filters, but not the copies. False if the probe could kill it. */
bool confinement_allows_following(void);
/* As a process is started: states a gap in that case. */
void confinement_state_gap(void);

/* Whether there is no filter at all. One that came before the probe may kill for an unusual call.
 */
bool confinement_is_absent(void);
