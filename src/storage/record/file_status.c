#include "storage/record/file_status.h"

#include "base/os/rawio.h"

#include <string.h>

enum {
    WANTS_MOUNT = 0x1000, /* STATX_MNT_ID, which headers before Linux 5.8 lack */
};

static uint64_t mount_of(const struct statx *known)
{
    uint64_t mount;
    memcpy(&mount,
           (const char *)known + offsetof(struct statx, stx_dev_minor) +
               sizeof known->stx_dev_minor,
           sizeof mount);
    return mount;
}

/* Asking for no size spares a parallel file system the search for it. */
bool file_status_read(int fd, const char *path, struct file_status *status)
{
    struct statx known = {0};
    long answer =
        KERNEL(statx, fd, (uintptr_t)path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
               STATX_TYPE | STATX_NLINK | STATX_INO | STATX_BTIME | WANTS_MOUNT, (uintptr_t)&known);
    uint64_t device = (uint64_t)known.stx_dev_major << 32 | known.stx_dev_minor;
    *status = (struct file_status){
        known.stx_mode,
        known.stx_blksize,
        known.stx_nlink == 0,
        device,
        known.stx_ino,
        known.stx_mask & WANTS_MOUNT ? device ^ mount_of(&known) << 20 : device,
        known.stx_mask & STATX_BTIME
            ? (uint64_t)known.stx_btime.tv_sec * 1000000 + known.stx_btime.tv_nsec / 1000
            : 0};
    if (answer == 0 || answer == -EBADF || answer == -ENOENT)
        return answer == 0;
    struct stat old = {0};
    answer = *path ? KERNEL(newfstatat, fd, (uintptr_t)path, (uintptr_t)&old)
                   : KERNEL(fstat, fd, (uintptr_t)&old);
    *status =
        (struct file_status){old.st_mode, (uint32_t)old.st_blksize, old.st_nlink == 0, old.st_dev,
                             old.st_ino,  .mount = old.st_dev};
    return answer == 0;
}
