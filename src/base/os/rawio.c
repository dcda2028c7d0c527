#include "base/os/rawio.h"

#include "base/os/checkers.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

enum {
    PAUSE_NS = 20000,
    PAUSES = 10000,
};

bool (*_Atomic kernel_filter)(long number, const uintptr_t arguments[6]);

void (*raw_meter)(bool is_write, uint64_t bytes);

static atomic_int open_count, excluder_count;
static __thread __attribute__((tls_model("initial-exec"))) int own_open_count, own_excluder_count;

/* A thread that was cancelled, or jumped out of a signal handler, never takes its count back. */
static void wait_for_others(atomic_int *count, int own)
{
    for (int pauses = 0; *count > own; pauses++) {
        if (pauses == PAUSES)
            *count = own;
        KERNEL(nanosleep, (uintptr_t) & (struct timespec){.tv_nsec = PAUSE_NS});
    }
}

static void count_down(atomic_int *count, int *own)
{
    for (int value = *count; value > 0 && !atomic_compare_exchange_weak(count, &value, value - 1);)
        continue;
    *own -= *own > 0;
}

void raw_exclude_opening(void)
{
    own_excluder_count++;
    excluder_count++;
    wait_for_others(&open_count, own_open_count);
}

void raw_allow_opening(void)
{
    count_down(&excluder_count, &own_excluder_count);
}

void raw_forget_other_threads(void)
{
    /* A store would copy the page. */
    if (open_count != own_open_count)
        open_count = own_open_count;
    if (excluder_count != own_excluder_count)
        excluder_count = own_excluder_count;
}

static void begin_opening(void)
{
    for (;;) {
        own_open_count++;
        open_count++;
        if (own_open_count > 1 || excluder_count <= own_excluder_count)
            return;
        count_down(&open_count, &own_open_count);
        wait_for_others(&excluder_count, own_excluder_count);
    }
}

/* The program's umask may take even the owner's rights from a new file. */
static void undo_umask(int fd)
{
    struct stat status;
    if (raw_stat(fd, "", &status) && S_ISREG(status.st_mode) && status.st_size == 0 &&
        (status.st_mode & 0600) != 0600)
        KERNEL(fchmod, fd, (status.st_mode & 07777) | 0600);
}

bool raw_make_folder(const char *path, mode_t mode)
{
    struct stat status;
    if (RAW(mkdirat, AT_FDCWD, (uintptr_t)path, mode) != 0)
        return false;
    if (raw_stat(AT_FDCWD, path, &status) && (status.st_mode & 0700) != 0700)
        KERNEL(fchmodat, AT_FDCWD, (uintptr_t)path, (status.st_mode & 07777) | 0700);
    return true;
}

int raw_open(const char *path, int flags)
{
    flags |= O_CLOEXEC | O_NOCTTY;
    begin_opening();
    long fd = KERNEL(openat, AT_FDCWD, (uintptr_t)path, flags, 0600);
    /* The program may have used up its descriptors, so we borrow one from above its limit. */
    struct rlimit limit;
    if (fd == -EMFILE && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_cur + 1, limit.rlim_max}) == 0) {
        fd = KERNEL(openat, AT_FDCWD, (uintptr_t)path, flags, 0600);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    if (fd < 0)
        count_down(&open_count, &own_open_count);
    else if (flags & O_CREAT)
        undo_umask((int)fd);
    return (int)with_errno(fd);
}

bool raw_close(int fd)
{
    bool is_closed = RAW(close, fd) == 0 || errno == EINTR;
    count_down(&open_count, &own_open_count);
    return is_closed;
}

void raw_unlink(const char *path)
{
    RAW(unlinkat, AT_FDCWD, (uintptr_t)path, 0);
}

ssize_t raw_read_at(int fd, void *data, size_t size, uint64_t offset)
{
    return RAW(pread64, fd, (uintptr_t)data, size, offset);
}

bool raw_stat(int fd, const char *path, struct stat *status)
{
    *status = (struct stat){0};
    return RAW(newfstatat, fd, (uintptr_t)path, (uintptr_t)status,
               AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW) == 0;
}

bool raw_is_same_file(const char *path, const char *other)
{
    struct stat a = {0}, b = {0};
    return KERNEL(newfstatat, AT_FDCWD, (uintptr_t)path, (uintptr_t)&a) == 0 &&
           KERNEL(newfstatat, AT_FDCWD, (uintptr_t)other, (uintptr_t)&b) == 0 &&
           a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

void *raw_map(int fd, uint64_t offset, size_t size)
{
    int flags = fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    long address = RAW(mmap, 0, size, PROT_READ | PROT_WRITE, flags, fd, fd < 0 ? 0 : offset);
    if (address >= 0)
        checkers_ignore_races((void *)address, size);
    return address < 0 ? NULL : (void *)address;
}

void raw_unmap(const void *memory, size_t size)
{
    KERNEL(munmap, (uintptr_t)memory, size);
}

static bool write_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t written = RAW(write, fd, (uintptr_t)data, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        data += written;
        size -= (size_t)written;
    }
    return true;
}

bool raw_write_unsignalled(int fd, const void *data, size_t size)
{
    uint64_t fatal = signal_bit(SIGXFSZ) | signal_bit(SIGPIPE), original = 0;
    KERNEL(rt_sigprocmask, SIG_BLOCK, (uintptr_t)&fatal, (uintptr_t)&original, sizeof fatal);
    bool written = write_all(fd, data, size);
    if (!written && (errno == EFBIG || errno == EPIPE)) {
        uint64_t raised = signal_bit(errno == EFBIG ? SIGXFSZ : SIGPIPE);
        KERNEL(rt_sigtimedwait, (uintptr_t)&raised, 0, (uintptr_t) & (struct timespec){0},
               sizeof raised);
    }
    if ((original & fatal) != fatal)
        KERNEL(rt_sigprocmask, SIG_SETMASK, (uintptr_t)&original, 0, sizeof original);
    return written;
}

bool raw_is_within_size_limit(uint64_t size)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur)
        return true;
    errno = EFBIG;
    return false;
}

bool raw_extend(int fd, uint64_t size)
{
    return raw_is_within_size_limit(size) && RAW(ftruncate, fd, size) == 0;
}

bool raw_reserve(int fd, uint64_t offset, uint64_t size)
{
    if (!raw_is_within_size_limit(offset + size))
        return false;
    while (RAW(fallocate, fd, 0, offset, size) != 0) {
        if (errno == EINTR)
            continue;
        if (errno != EOPNOTSUPP || RAW(lseek, fd, offset, SEEK_SET) < 0)
            return false;
        static const char zeros[4096];
        for (uint64_t done = 0; done < size; done += sizeof zeros)
            if (!write_all(fd, zeros, size - done < sizeof zeros ? size - done : sizeof zeros))
                return false;
        break;
    }
    return true;
}
