/* Runs weft's own command from the user's process, which does not notice. */
#pragma once

#include <stdbool.h>

struct weft_run {
    char *const *words, *const *variables;
    const char *folder; /* to run it in; or NULL */
    bool may_speak;     /* on the standard error that the job began with */
};

/* Waits for it. False if it could not do its work, which is an exit status above 1. */
bool run_weft(const struct weft_run *run);
