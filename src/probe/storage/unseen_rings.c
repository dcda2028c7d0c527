#include "probe/storage/unseen_rings.h"

#include "base/os/folder.h"
#include "base/os/process.h"
#include "base/os/rawio.h"
#include "probe/books/meters.h"
#include "probe/core/core.h"
#include "probe/core/private_stack.h"
#include "storage/record/uring/abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define RING_LINK "anon_inode:[io_uring]"
#define HEAD_LABEL "SqHead:"

enum {
    UNLIKELY_INDEX = 15,
};

static atomic_bool are_accounted_for;

void rings_note_seen(void)
{
    are_accounted_for = true;
}

static void count_entries(int folder, const char *name, void *total)
{
    char text[512] = "";
    KERNEL(readlinkat, folder, (uintptr_t)name, (uintptr_t)text, sizeof RING_LINK);
    if (strcmp(text, RING_LINK) != 0)
        return;
    char part[32];
    snprintf(part, sizeof part, "fdinfo/%.16s", name);
    process_read(getpid(), part, text, sizeof text);
    const char *head = strstr(text, HEAD_LABEL);
    *(uint64_t *)total += head ? strtoull(head + strlen(HEAD_LABEL), NULL, 10) : 0;
}

static void account_for_rings(void *unused)
{
    (void)unused;
    uint64_t entries = 0;
    folder_each("/proc/self/fd", count_entries, &entries);
    meter_add(METER_RINGS, 1);
    meter_add(entries ? METER_RING_MISSES : METER_UNWATCHED_RINGS, entries ?: 1);
}

/* The kernel keeps a table for each thread that has ever had a ring. Asked for an empty place in
 * it, it answers otherwise than if there is no table. A filter might kill for that question. */
void rings_look_for_unseen(void)
{
    if (!are_accounted_for && probe_epoch() && !probe_settings()->is_traced &&
        KERNEL(prctl, PR_GET_SECCOMP) == 0 &&
        KERNEL(io_uring_enter, UNLIKELY_INDEX, 0, 0, ENTER_BY_INDEX) == -EBADF &&
        !atomic_exchange(&are_accounted_for, true))
        run_on_private_stack(account_for_rings, NULL);
}
