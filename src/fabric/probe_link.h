/* How a device inside a recorded process adds its cycle traces to that process's stream. It looks
 * for the probe's one struct probe_link by this name. */
#pragma once

#include "base/cursor.h"

#define PROBE_LINK_NAME "weft_probe_link"

struct run_place {
    uint64_t frame; /* 1 + its number in the process, or 0 if none is being started */
    uint64_t run;
};

struct probe_link {
    /* For each run that this thread submits, in turn. */
    struct run_place (*next_place)(void);
    /* A failure stops the recording, with the probe's own warning. */
    void (*append)(uint16_t kind, struct cursor content, size_t plain_size);
};
