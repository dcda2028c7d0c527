/* File calls made straight to the kernel, for code inside the user's process: other preloaded
 * libraries do not see them, and they are no cancellation points. Failures set errno. */
#pragma once

#include "arch/arch.h"
#include "base/os/system_calls.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <unistd.h>

static inline long with_errno(long answer)
{
    if (answer >= 0)
        return answer;
    errno = (int)-answer;
    return -1;
}

/* Set in a program that has confined itself: tells whether it would survive a call. */
extern bool (*_Atomic kernel_filter)(long number, const uintptr_t arguments[6]);

/* If set, it is told the bytes that these calls read and write. */
extern void (*raw_meter)(bool is_write, uint64_t bytes);

__attribute__((always_inline)) static inline long permitted_call(long number,
                                                                 const uintptr_t arguments[6])
{
    long answer = kernel_filter && !kernel_filter(number, arguments)
                      ? -EPERM
                      : kernel_call(number, arguments);
    bool is_write = number == SYS_write || number == SYS_pwrite64;
    if ((is_write || number == SYS_read || number == SYS_pread64) && answer > 0 && raw_meter)
        raw_meter(is_write, (uint64_t)answer);
    return answer;
}

/* KERNEL(lseek, fd, 0, SEEK_CUR); RAW(…) does the same, and fails as libc would. */
#define KERNEL(name, ...) permitted_call(SYS_##name, (const uintptr_t[6]){__VA_ARGS__})
#define RAW(...) with_errno(KERNEL(__VA_ARGS__))

/* Around a call of the program's that may close or replace a descriptor that it does not have:
 * waits until no thread has one from raw_open, and keeps them from getting one. */
void raw_exclude_opening(void);
void raw_allow_opening(void);
/* In the child of a fork. */
void raw_forget_other_threads(void);

/* Close-on-exec; a new file is private to its owner. */
int raw_open(const char *path, int flags);
/* Its owner may use it, whatever the umask. */
bool raw_make_folder(const char *path, mode_t mode);
/* Leaves errno alone unless it fails. */
bool raw_close(int fd);
void raw_unlink(const char *path);
ssize_t raw_read_at(int fd, void *data, size_t size, uint64_t offset);
/* Of `path` itself, even if it is a link; or of `fd`, if `path` is empty. */
bool raw_stat(int fd, const char *path, struct stat *status);
/* Whether two paths lead to one file. Leaves errno alone. */
bool raw_is_same_file(const char *path, const char *other);
/* Zeroed private memory, or with a descriptor, a part of its file. NULL on failure. */
void *raw_map(int fd, uint64_t offset, size_t size);
void raw_unmap(const void *memory, size_t size);

/* In a signal set as the kernel takes it. */
static inline uint64_t signal_bit(int signal)
{
    return 1ULL << (signal - 1);
}

/* These fail where a file-size limit or a closed pipe would kill the process. */
bool raw_write_unsignalled(int fd, const void *data, size_t size);
bool raw_reserve(int fd, uint64_t offset, uint64_t size);
bool raw_extend(int fd, uint64_t size);
/* Whether this process may make a file that large. */
bool raw_is_within_size_limit(uint64_t size);
