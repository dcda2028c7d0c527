/* Which name a recording gets, so that it destroys nothing.
 *
 * As it begins, a job looks at what has the name F.weft. If that is no recording, or the command
 * reads it, the job takes a free name beside it. If it is the recording of an earlier job, its
 * identity is remembered. As it ends, the job takes F.weft if that is free, empty, or still the
 * very file that it saw. Otherwise it goes in F.weft.d. So it never replaces the recording of a run
 * that ended meanwhile. Nor does it replace that of another step, array task or attempt of the same
 * scheduler job, or one that a running process is adding to: their identity is never remembered.
 *
 * Nothing here uses malloc. */
#pragma once

#include "store/write/placement.h"

/* Expands the pattern, makes it absolute, and applies the site's settings. For the name of a
 * Darshan log, see launch/process/partial_log.h. */
bool destination_init(struct destination *destination, const char *pattern, const char *program,
                      uint64_t owner, struct error *error);

bool is_from_other_node(const struct existing_file *existing);
/* For the leader of a rank, once that has ended. */
bool recording_may_be_whole(const struct destination *destination);

/* Moves the destination to a free name if what has its own must stay, and then says so in `notice`
 * and returns true. `command` may be NULL. With `is_shared`, other processes must come to the same
 * name, so one that has a recording counts as free, and is added to. */
bool placement_avoid(struct destination *destination, char *const command[], bool is_shared,
                     struct error *notice);
/* Remembers what the destination may replace. */
void placement_look(struct destination *destination);

/* Once it is published: if that is not where the user asked, says where it is, and why. */
bool placement_has_moved(const struct destination *destination, struct error *notice);
