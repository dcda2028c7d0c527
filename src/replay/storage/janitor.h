/* Sees to it that a replay's folder goes, however the replay ends.
 *
 * The process that the user started only waits. The replay runs in its child, whose own children
 * all die with it. A further child, the janitor, stands outside the process group. Once the replay
 * is gone, it removes the folder that it has last been told of. */
#pragma once

#include "replay/storage/target/target.h"

/* Returns only in the replay's process, or to fail. The name is what the janitor will remove,
 * unless it is empty. The first process ends as the replay's does, or by the signal that it gets.
 */
struct root_name *janitor_start(const char *place, struct error *error);
