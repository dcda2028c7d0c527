#include "base/os/process.h"

#include "base/os/rawio.h"
#include "base/text/digits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STATUS_SIZE = 128,
};

size_t process_read(pid_t pid, const char *part, char *text, size_t size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, part);
    int fd = raw_open(path, O_RDONLY);
    ssize_t got = fd < 0 ? 0 : raw_read_at(fd, text, size - 1, 0);
    if (fd >= 0)
        raw_close(fd);
    text[got > 0 ? got : 0] = 0;
    return got > 0 ? (size_t)got : 0;
}

/* After the name come a letter for the state, and the parent. */
static const char *read_state(pid_t pid, char text[STATUS_SIZE])
{
    process_read(pid, "stat", text, STATUS_SIZE);
    const char *after_name = strrchr(text, ')');
    return after_name && strlen(after_name) > 4 ? after_name + 2 : "X 0";
}

pid_t process_parent(pid_t pid)
{
    char text[STATUS_SIZE];
    return (pid_t)strtol(read_state(pid, text) + 1, NULL, 10);
}

bool process_is_running(pid_t pid)
{
    char text[STATUS_SIZE];
    return !strchr("XZ", *read_state(pid, text));
}

bool process_is_stopped(pid_t pid)
{
    char text[STATUS_SIZE];
    return *read_state(pid, text) == 'T';
}

/* It begins "rchar: 1\nwchar: 2\n". */
bool process_count_bytes(uint64_t counts[2])
{
    char text[64] = "", *rest = text;
    int fd = raw_open("/proc/self/io", O_RDONLY);
    if (fd < 0)
        return false;
    raw_read_at(fd, text, sizeof text - 1, 0);
    raw_close(fd);
    for (size_t i = 0; rest && i < 2; i++)
        if ((rest = strchr(rest, ':')))
            counts[i] = strtoull(rest + 1, &rest, 10);
    return rest;
}

size_t read_kernel_name(int fd, char name[PATH_MAX])
{
    /* The first is quicker, but empty once the main thread has ended. */
    static const char *const folders[] = {"/proc/self/fd/", "/proc/thread-self/fd/"};
    long length = -1;
    name[0] = 0;
    for (size_t i = 0; fd >= 0 && length < 0 && i < 2; i++) {
        char link[48];
        *put_count(stpcpy(link, folders[i]), (uint64_t)fd) = 0;
        length = KERNEL(readlinkat, AT_FDCWD, (uintptr_t)link, (uintptr_t)name, PATH_MAX - 1);
    }
    length = length > 0 && name[0] == '/' ? length : 0;
    name[length] = 0;
    return (size_t)length;
}
