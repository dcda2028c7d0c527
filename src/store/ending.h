/* How a stream ended. The values are part of the file format. */
#pragma once

#include <stdint.h>

enum ending_kind {
    ENDING_UNSEEN = 0, /* the process died with no chance to say how */
    ENDING_EXIT = 1,
    ENDING_SIGNAL = 2,
    ENDING_EXEC = 3,
    ENDING_GATHERED = 4, /* at MPI_Finalize; another stream has what the process did after that */
};

struct ending {
    uint32_t kind;
    uint32_t status; /* the exit code or the signal */
    uint64_t time;
    char failure[512]; /* why recording stopped before the process did, if it did */
};
