/* What /proc says of a process. Nothing here allocates. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* Reads as much of /proc/PID/`part` as fits with a NUL after it, and gives its size. */
size_t process_read(pid_t pid, const char *part, char *text, size_t size);

/* The length of the kernel's name for one of this process's descriptors; 0 if that is no path. */
size_t read_kernel_name(int fd, char name[PATH_MAX]);

/* 0 if it cannot be told. */
pid_t process_parent(pid_t pid);
/* False too for one that has ended and not been waited for. */
bool process_is_running(pid_t pid);
/* By a signal. */
bool process_is_stopped(pid_t pid);

/* The bytes that this process has read and written, with its children that it has waited for. */
bool process_count_bytes(uint64_t counts[2]);
