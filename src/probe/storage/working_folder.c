#include "probe/storage/working_folder.h"

#include "base/os/rawio.h"
#include "probe/core/fork.h"
#include "probe/storage/ticks.h"

#include <string.h>

enum {
    LONGEST_KEPT = 200,
    KEPT_NS = 200000, /* since another process may rename it */
};

static atomic_uint changes = 1;
static atomic_bool is_distrusted;

/* Threads may have working folders of their own. */
static __thread struct {
    volatile unsigned changes; /* 0 while it is being written */
    uint64_t time;
    char path[LONGEST_KEPT];
} kept;

static struct {
    atomic_uint changes;
    char path[PATH_MAX];
} remembered;

void working_folder_remember(void)
{
    unsigned current = changes;
    if (KERNEL(getcwd, (uintptr_t)remembered.path, PATH_MAX) > 0)
        remembered.changes = current;
}

size_t working_folder_read(char path[PATH_MAX])
{
    unsigned current = is_distrusted || vfork_doubts ? 0 : changes;
    uint64_t now = ticks_now();
    if (current && kept.changes == current && now - kept.time < KEPT_NS)
        return (size_t)(stpcpy(path, kept.path) - path);
    long size = KERNEL(getcwd, (uintptr_t)path, PATH_MAX);
    if (size == -EPERM && current && remembered.changes == current)
        size = stpcpy(path, remembered.path) - path + 1;
    if (current && size > 0 && size <= LONGEST_KEPT) {
        kept.changes = 0;
        atomic_signal_fence(memory_order_seq_cst);
        memcpy(kept.path, path, (size_t)size);
        kept.time = now;
        atomic_signal_fence(memory_order_seq_cst);
        kept.changes = current;
    }
    return size > 0 ? (size_t)size - 1 : 0;
}

long working_folder_changed(long result)
{
    changes += 2; /* and so is never 0 */
    return result;
}

void working_folder_distrust(void)
{
    is_distrusted = true;
}

// clang-format off
WRAP(chdir,      working_folder_changed(invoke_int(call)))
WRAP(fchdir,     working_folder_changed(invoke_int(call)))
WRAP(chroot,     working_folder_changed(invoke_int(call)))
WRAP(setns,      working_folder_changed(invoke_int(call)))
WRAP(fts_open,   (working_folder_distrust(), invoke(call)))
WRAP(fts64_open, (working_folder_distrust(), invoke(call)))
// clang-format on
