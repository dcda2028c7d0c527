/* What the programs that hold a list of cases share. */
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if !__GLIBC_PREREQ(2, 34)
#include "base/os/system_calls.h"
#define close_range(first, last, flags) syscall(SYS_close_range, first, last, flags)
#define closefrom(first)                                                                           \
    for (int each = (first); each < 1 << 14; each++)                                               \
    close(each)
#define gettid() ((pid_t)syscall(SYS_gettid))
#endif

#define require(condition) require_at(condition, __LINE__)
#define CASE(function)                                                                             \
    {                                                                                              \
#function, function                                                                        \
    }

struct test_case {
    const char *name;
    void (*run)(void);
};

static _Alignas(8) char data[1 << 16];
static char *program, *argument;

static inline void require_at(int holds, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %m\n", line);
        _exit(99);
    }
}

static inline int create(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    require(fd >= 0);
    return fd;
}

static inline void in_threads(int count, void *(*run)(void *), void *context)
{
    pthread_t threads[count];
    for (int i = 0; i < count; i++)
        require(pthread_create(&threads[i], NULL, run, context) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

static inline int run_case(const struct test_case *cases, int argc, char **argv)
{
    memset(data, 'x', sizeof data);
    program = argv[0];
    argument = argc > 2 ? argv[2] : "";
    for (; argc > 1 && cases->name; cases++) {
        if (strcmp(cases->name, argv[1]) == 0) {
            cases->run();
            return 0;
        }
    }
    return 2;
}
