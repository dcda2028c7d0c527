/* DFTracer's traces: a file for each process, with one of Chrome's trace events on each line. */
#pragma once

#include "base/app/messages.h"

#include <stdio.h>

/* By its name. */
bool dftracer_recognises(const char *path);

/* Appends the files to a recording, as one job. Calls of POSIX and stdio become its operations, and
 * all other events its phases. What cannot be read is added to `damage`. It fails if that leaves
 * nothing. */
bool dftracer_import(char *const paths[], size_t count, FILE *recording, struct messages *damage,
                     struct error *error);
