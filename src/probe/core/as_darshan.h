/* The probe in Darshan's place, where it heeds Darshan's settings. */
#pragma once

#include "launch/process/darshan_setup.h"

#include <limits.h>

/* Reads Darshan's settings, if they are meant for the probe. That is so if it was loaded under
 * Darshan's name; or if nothing of weft's says where to record, and Darshan is not loaded. */
void as_darshan_read(struct darshan_setup *setup);
/* The output's pattern that they ask for, or NULL. */
const char *as_darshan_output(const struct darshan_setup *setup);

/* The program may change these before its log is made. */
struct surroundings {
    char **variables, folder[PATH_MAX];
};

/* NULL if there is no room. */
const struct surroundings *remember_surroundings(void);
