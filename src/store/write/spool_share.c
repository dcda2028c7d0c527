#include "store/write/spool_share.h"

#include "base/os/folder.h"
#include "base/os/rawio.h"
#include "store/write/destination.h"

#include <linux/magic.h>
#include <sys/vfs.h>

static void add_size(int folder, const char *name, void *total)
{
    struct stat status;
    if (raw_stat(folder, name, &status) && S_ISREG(status.st_mode))
        *(uint64_t *)total += (uint64_t)status.st_blocks * S_BLKSIZE;
}

bool spool_share_allows(const char *path, uint64_t size, enum spool_need need)
{
    struct statfs system = {0};
    KERNEL(statfs, (uintptr_t)path, (uintptr_t)&system);
    uint64_t block = (uint64_t)system.f_bsize, share = system.f_blocks * block / need;
    /* The spools are added up only if all that the file system holds would be too much. */
    if (system.f_type != TMPFS_MAGIC || !share ||
        (system.f_blocks - system.f_bfree) * block + size <= share)
        return true;
    folder_each(folder_of(path).path, add_size, &size);
    errno = ENOSPC;
    return size <= share;
}
