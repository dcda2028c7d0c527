/* Finds which threads must wait for which. Whatever they may share is a resource: a name, a file, a
 * file's locks, a descriptor. Its users run side by side until one does something that depends on
 * the others. They then all signal a gate, and every later user waits for that. */
#pragma once

#include "base/containers/idmap.h"
#include "replay/storage/plan/plan.h"

/* Zeroed has had no users. */
struct resource {
    struct user *users; /* since the gate, the latest first */
    uint32_t gate;      /* 1 + its number, or 0 */
    uint32_t round;     /* tells these users from any resource's others; 0 until there are any */
    const struct planned_thread *changer;
};

struct ordering {
    struct plan *plan;
    struct planned_thread *thread; /* whose call is being planned */
    uint32_t round_count;
    struct idmap memberships; /* of those that are not the latest user, by round and thread */
    struct user *spare_users;
    struct pool pool;
};

/* The thread comes after the last that changed it. */
void order_use(struct ordering *order, struct resource *resource);
/* The thread comes after all users so far. Returns whether there were others. */
bool order_after_all(struct ordering *order, struct resource *resource);
/* The same, and all later users come after it. */
void order_change(struct ordering *order, struct resource *resource);
/* Later users may depend on the thread, but it waits for nobody. */
void order_join(struct ordering *order, struct resource *resource);

void ordering_free(struct ordering *order);
