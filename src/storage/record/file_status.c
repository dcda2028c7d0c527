#include "storage/record/file_status.h"

#include "base/os/rawio.h"

/* Asking for no size spares a parallel file system the search for it. */
bool file_status_read(int fd, const char *path, struct file_status *status)
{
    struct statx known = {0};
    long answer = KERNEL(statx, fd, (uintptr_t)path, AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                         STATX_TYPE | STATX_NLINK | STATX_INO | STATX_BTIME | STATX_MNT_ID,
                         (uintptr_t)&known);
    uint64_t device = (uint64_t)known.stx_dev_major << 32 | known.stx_dev_minor;
    *status = (struct file_status){
        known.stx_mode,
        known.stx_blksize,
        known.stx_nlink == 0,
        device,
        known.stx_ino,
        known.stx_mask & STATX_MNT_ID ? device ^ known.stx_mnt_id << 20 : device,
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
