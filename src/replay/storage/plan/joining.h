/* Joins each thread's neighbouring transfers on a file, as a buffer would. */
#pragma once

#include "replay/storage/plan/planner.h"

/* Zeroed but for the first three is empty. */
struct joining {
    void (*take)(const struct call *call, void *context);
    void *context;
    bool keeps_open;        /* then a close does not empty a buffer */
    struct idmap by_file;   /* the first of those that are held for each */
    struct idmap by_thread; /* and file */
    struct held_call *spares;
    struct pool pool;
};

/* Passes the call on, now or as part of a later one of up to `size` bytes. */
void joining_add(struct joining *joining, const struct call *call, uint64_t size);
void joining_flush(struct joining *joining);
void joining_free(struct joining *joining);
