/* File calls made straight to the kernel, for code inside the user's process: other preloaded
 * libraries do not see them, and they are no cancellation points. Failures set errno. */
#pragma once

#include "base/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Returns the kernel's answer, which is -errno on failure, and leaves errno alone. libc's `syscall`
 * would lead back into the probe. */
#if USES_X86_64
static inline long kernel_call(long number, const uintptr_t arguments[6])
{
    /* All are read first: a sanitizer calls its checks at each read, and those use the registers.
     */
    uintptr_t a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3],
              e = arguments[4], f = arguments[5];
    register uintptr_t fourth __asm__("r10") = d;
    register uintptr_t fifth __asm__("r8") = e;
    register uintptr_t sixth __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
}
#else
long kernel_call(long number, const uintptr_t arguments[6]);
#endif

static inline long with_errno(long answer)
{
    if (answer >= 0)
        return answer;
    errno = (int)-answer;
    return -1;
}

/* KERNEL(lseek, fd, 0, SEEK_CUR); RAW(…) does the same, and fails as libc would. */
#define KERNEL(name, ...) kernel_call(SYS_##name, (const uintptr_t[6]){__VA_ARGS__})
#define RAW(...) with_errno(KERNEL(__VA_ARGS__))

/* Around a call of the program's that may close or replace a descriptor that it does not have:
 * waits until no thread has one from raw_open, and keeps them from getting one. */
void raw_exclude_opening(void);
void raw_allow_opening(void);
/* In the child of a fork. */
void raw_forget_other_threads(void);

/* Close-on-exec; a new file is private to its owner. */
int raw_open(const char *path, int flags);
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
