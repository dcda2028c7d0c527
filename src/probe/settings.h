/* What the environment asks of the probe, read once as the process starts. */
#pragma once

#include "accel/event.h"
#include "store/destination.h"

#include <stddef.h>

enum {
    INHERITED_VARIABLES = 4,
};

struct settings {
    struct destination destination;
    enum buffers_mode buffers;
    const char *library; /* the probe's own path */
    /* "NAME=VALUE" for each of our variables that children need; empty where it is not set. */
    char inherited[INHERITED_VARIABLES][PATH_MAX];
};

bool settings_read(struct settings *settings, struct error *error);
