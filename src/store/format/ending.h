/* How a stream ended. The values are part of the file format. */
#pragma once

#include "base/cursor.h"

#include <stdio.h>

enum ending_kind {
    ENDING_UNSEEN = 0, /* the process died with no chance to say how */
    ENDING_EXIT = 1,
    ENDING_SIGNAL = 2,
    ENDING_EXEC = 3,
    ENDING_GATHERED = 4, /* at MPI_Finalize; another stream has what the process did after that */
    ENDING_COPIED = 5,   /* it had not ended: this is a copy, from that time */
    ENDING_FOREIGN = 6,  /* another tool traced it, and did not say how it ended */
};

struct ending {
    uint32_t kind;
    uint32_t status;   /* the exit code or the signal */
    uint64_t time;     /* if it is unseen, the last at which the process is known to have lived */
    char failure[512]; /* why recording stopped before the process did, if it did */
};

enum {
    ENDING_MAX_SIZE = sizeof(struct ending) + 3 * VARINT_MAX_SIZE,
};

static inline uint8_t *put_ending(uint8_t *out, const struct ending *ending)
{
    out = put_varint(put_varint(put_varint(out, ending->kind), ending->status), ending->time);
    return put_uint(
        mempcpy(out, ending->failure, strnlen(ending->failure, sizeof ending->failure - 1)), 0, 1);
}

/* Leaves the cursor at the numbers of chunks, and gives how many lanes have one. */
static inline uint64_t cursor_ending(struct cursor *end, struct ending *ending)
{
    ending->kind = (uint32_t)cursor_varint(end);
    ending->status = (uint32_t)cursor_varint(end);
    ending->time = cursor_varint(end);
    snprintf(ending->failure, sizeof ending->failure, "%s", cursor_text(end));
    return cursor_varint(end);
}
