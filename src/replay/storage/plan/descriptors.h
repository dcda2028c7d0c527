/* The descriptors that each process of the replay has open. */
#pragma once

#include "replay/storage/plan/tree.h"

#define UNKNOWN_POSITION UINT64_MAX

struct descriptor {
    uint32_t slot;
    uint64_t key;
    struct node *node;
    int flags;
    uint64_t position;
    bool shares_position; /* with a copy, or between threads */
    bool has_stream, has_short_buffer, holds_locks;
    bool has_guessed_flags, is_used;
    bool is_unseen;      /* the trace lacks its opening */
    bool is_on_stand_in; /* which goes when it is closed */
    const struct planned_thread *opener;
    struct resource resource;
    struct descriptor *older; /* under the same key; or the next spare one */
};

/* Zeroed but for the ordering is empty. */
struct descriptors {
    struct ordering *order;
    struct idmap by_key;
    struct idmap spares; /* by the thread that closed them, so that no other has to wait for it */
    struct pool pool;
};

/* What a recording tells a process's open files apart by. */
uint64_t descriptor_key(const struct planned_process *process, uint64_t file, uint32_t handle);

struct descriptor *descriptors_add(struct descriptors *descriptors, uint64_t key, struct node *node,
                                   int flags);
/* Calls may be listed a little out of order, so a key may have several. Uses go to the newest that
 * is open for `way`, if that is a direction, and a close to the oldest. Each is NULL if there is
 * none. */
struct descriptor *descriptors_newest(struct descriptors *descriptors, uint64_t key, unsigned way);
struct descriptor *descriptors_oldest(struct descriptors *descriptors, uint64_t key);
void descriptors_rekey(struct descriptors *descriptors, struct descriptor *descriptor,
                       uint64_t key);
void descriptors_remove(struct descriptors *descriptors, struct descriptor *descriptor);
void descriptors_end(struct descriptors *descriptors);
