/* Keeps a recording from taking the disk that the program needs. It is as safe as
 * store/destination.h. */
#pragma once

#include "store/destination.h"

/* Whether the recording is nearing half of the space that it found free. `*next_look` starts as 0,
 * and saves asking the file system each time. */
bool space_is_short(const struct destination *destination, uint64_t *next_look);
