/* The probe in Darshan's place: it heeds Darshan's settings, and leaves a Darshan log. */
#pragma once

#include "probe/core/settings.h"

/* Reads Darshan's settings, if they are meant for the probe. That is so if it was loaded under
 * Darshan's name; or if nothing of weft's says where to record, and Darshan is not loaded. */
void as_darshan_read(struct settings *settings);
/* The output's pattern that they ask for, or NULL. */
const char *as_darshan_output(const struct settings *settings);
/* Once all other settings have been read. */
void as_darshan_apply(struct settings *settings);

/* Once this process has finished its stream. */
void as_darshan_finish_log(void);
