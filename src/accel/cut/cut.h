/* Cutting makes a recording of a window of frames that replays alone.
 *
 * The window's frames read bytes that earlier events put there, and use objects that earlier events
 * made. To find those, a pass forwards notes what each event reads and replaces (effects.h). A pass
 * backwards then starts with what the window reads, and keeps each event that supplies some of it,
 * adding what that event reads in turn (needs.h). A last pass copies the events that were kept.
 *
 * Some of the bytes were computed by an earlier frame. Where the host saw them, they are stored as
 * data, and that frame can go. Elsewhere the frame itself is kept, and runs before the window as
 * its prelude. No bytes are ever invented.
 *
 * XRT does not say what a kernel reads. `enum prelude` chooses how much may be assumed about that,
 * and so how short the prelude gets. */
#pragma once

#include "accel/analysis/survey.h"
#include "accel/cut/needs.h"

/* The frames keep their numbers. */
bool accel_cut(struct recording *recording, const struct accel_survey *survey, struct range frames,
               enum prelude prelude, FILE *stream, struct error *error);
