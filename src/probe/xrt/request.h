/* What to capture of XRT's calls: as weft's variables say, or else XRT's own settings. */
#pragma once

#include "base/range.h"

#include <limits.h>

struct capture_request {
    struct range frames;     /* empty for none */
    uint64_t last;           /* 0 unless only the last frames are kept */
    char folder[PATH_MAX];   /* for a replay.json; empty if none is wanted */
    char settings[16 << 10]; /* XRT's: texts of "Section.key=value", and then an empty one */
};

/* Also turns XRT's own capture off, where weft takes its place. */
void request_read(struct capture_request *request);
