/* Keeps a recording from taking the disk that the program needs. It is as safe as
 * store/write/destination.h. */
#pragma once

#include "store/write/destination.h"

/* In percent of the space that the recording found free. */
enum space_share {
    SHARE_OF_TRACES = 40, /* what is left up to a half is for the counters, which come last */
    SHARE_OF_ALL = 80,    /* names, too, must end somewhere */
};

/* Whether the recording has reached that share. `*next_look` starts as 0, and saves asking the file
 * system each time. Threads may share it. */
bool space_is_short(const struct destination *destination, enum space_share share,
                    _Atomic uint64_t *next_look);
