/* Processors number four of the flags of `open` differently. A recording has x86-64's numbers. */
#pragma once

#include <fcntl.h>
#include <stdint.h>

enum {
    VARYING_OPEN_FLAGS = 0740000,
};

/* `from` and `to` are each 0 for this processor's numbers, or 1 for a recording's. */
static inline uint64_t renumber_open_flags(uint64_t flags, int from, int to)
{
    /* The last is the kernel's O_LARGEFILE, which glibc defines as 0. */
    const uint64_t numbers[][2] = {
        {O_DIRECT, 040000},
        {O_DIRECTORY, 0200000},
        {O_NOFOLLOW, 0400000},
        {VARYING_OPEN_FLAGS ^ (O_DIRECT | O_DIRECTORY | O_NOFOLLOW), 0100000}};
    uint64_t renumbered = flags & ~(uint64_t)VARYING_OPEN_FLAGS;
    for (int i = 0; i < 4; i++)
        renumbered |= flags & numbers[i][from] ? numbers[i][to] : 0;
    return renumbered;
}

static inline uint64_t open_flags_to_record(uint64_t flags)
{
    return renumber_open_flags(flags, 0, 1);
}

static inline int open_flags_from_record(uint64_t recorded)
{
    return (int)renumber_open_flags(recorded, 1, 0);
}
