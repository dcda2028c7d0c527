/* A program of pairs is run as `PROGRAM NAME prepare|slow|mended`. The line that is to blame has a
 * comment that says "planted", and the pair's name. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIB = 1 << 20,
};

struct pair {
    const char *name;
    void (*prepare)(void), (*slow)(void), (*mended)(void);
};

static _Alignas(4096) char data[MIB];

static inline void require(bool holds)
{
    if (holds)
        return;
    perror("a call failed");
    exit(1);
}

static inline void run_pair(const struct pair *pair, char **argv)
{
    while (pair->name && strcmp(pair->name, argv[1]) != 0)
        pair++;
    void (*part)(void) = *argv[2] == 'p'   ? pair->prepare
                         : *argv[2] == 's' ? pair->slow
                                           : pair->mended;
    if (part)
        part();
}
