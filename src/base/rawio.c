#include "base/rawio.h"

#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>

int raw_open(const char *path, int flags)
{
    return (int)syscall(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0600);
}

bool raw_close(int fd)
{
    return syscall(SYS_close, fd) == 0 || errno == EINTR;
}

void raw_unlink(const char *path)
{
    syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

ssize_t raw_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    return syscall(SYS_pread64, fd, data, size, offset);
}

static bool write_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = syscall(SYS_write, fd, data, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

static void take_pending_signal(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    syscall(SYS_rt_sigtimedwait, &only, NULL, &(struct timespec){0}, _NSIG / 8);
}

bool raw_write_unsignalled(int fd, const void *data, size_t size)
{
    sigset_t fatal, original;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGXFSZ);
    sigaddset(&fatal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &fatal, &original);
    bool written = write_all(fd, data, size);
    int cause = errno;
    if (!written && (cause == EFBIG || cause == EPIPE))
        take_pending_signal(cause == EFBIG ? SIGXFSZ : SIGPIPE);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    errno = cause;
    return written;
}

bool raw_reserve(int fd, uint64_t offset, uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + size > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    while (syscall(SYS_fallocate, fd, 0, offset, size) != 0) {
        if (errno == EINTR)
            continue;
        if (errno != EOPNOTSUPP || syscall(SYS_lseek, fd, offset, SEEK_SET) < 0)
            return false;
        static const char zeros[4096];
        for (uint64_t done = 0; done < size; done += sizeof zeros)
            if (!write_all(fd, zeros, size - done < sizeof zeros ? size - done : sizeof zeros))
                return false;
        break;
    }
    return true;
}
