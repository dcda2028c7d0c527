/* What the environment asks of the probe, read once as the process starts. */
#pragma once

#include "accel/event.h"
#include "store/destination.h"

#include <stddef.h>
#include <sys/types.h>

enum {
    INHERITED_VARIABLES = 8,
};

struct settings {
    struct destination destination;
    enum buffers_mode buffers;
    bool counts_only;
    uint64_t budget, job_date; /* 0 for none */
    const char *include, *exclude;
    uid_t user;
    const char *library; /* the probe's own path */
    /* "NAME=VALUE" for each of our variables that children need; NULL where it is not set. */
    char *inherited[INHERITED_VARIABLES];
};

bool settings_read(struct settings *settings, struct error *error);
