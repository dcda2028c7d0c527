/* What the kernel says of an open file. Nothing here allocates, and errno is left alone. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct file_status {
    mode_t mode;
    uint32_t block_size;
    bool is_removed;
    uint64_t device, inode;
    uint64_t mount; /* tells mounts apart, or else devices */
    uint64_t birth; /* in microseconds; it tells apart the files that have had one inode */
};

/* Of `fd` if the path is empty. */
bool file_status_read(int fd, const char *path, struct file_status *status);

static inline bool has_offset(mode_t mode)
{
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISBLK(mode);
}
