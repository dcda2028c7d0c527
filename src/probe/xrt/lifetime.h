/* The births and deaths of XRT's objects. XRT reuses an object's address at once and older versions
 * export no destructors, so each is watched through a weak reference, which shows its death. */
#pragma once

#include "probe/xrt/objects.h"

/* probe_enter, with this layer's lanes and objects ready. Leave with probe_leave. */
struct spool *xrt_enter(void);

/* Starts to watch an object that XRT has just made. `weight` is how much the dead could be holding
 * up: 1 for most objects, SIZE_MAX if they must all be found first. NULL when out of memory. */
struct object *object_add(enum event_kind kind, struct handle handle, size_t weight);
void objects_bury_dead(void);
/* Before a buffer of this size is recorded: finds the dead that have made room for it. */
void objects_make_room(uint64_t size);
/* Records the object's death and frees it. */
void object_bury(struct object *object);
