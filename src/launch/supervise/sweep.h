/* Finishes the spools whose writers have gone. */
#pragma once

#include "store/write/spool.h"

enum sweep_outcome {
    SWEEP_FINISHED,
    SWEEP_RUNNING, /* its writer is alive */
    SWEEP_FAILED,
};

struct sweep_result {
    enum sweep_outcome outcome;
    const char *spool;
    struct spool_header header; /* zeroed if the spool is unreadable */
    struct error error;
};

struct sweeper {
    uint64_t owner; /* of the only recording to sweep, unless 0 */
    spool_flusher *flush;
    void (*observe)(const struct sweep_result *result, void *context); /* optional */
    void *context;
    const char *path; /* of the only recording to sweep, unless NULL */
    /* Optional: how this process ended, which it had no chance to say. */
    const struct ending *ending;
    int32_t pid;
    struct collector *collector; /* optional: the owner's */
};

/* Finishes the spools at `path`, a folder or one file. A recording's owner comes after its
 * processes. */
bool sweep(const char *path, const struct sweeper *sweeper, struct error *error);

struct spool_list {
    struct listed_spool {
        char *path;
        struct spool_header header;
        bool is_alive;
    } * items;
    size_t count;
};

/* Adds the spools of all the folders whose headers are wanted. */
void spool_list_find(struct spool_list *list,
                     bool (*is_wanted)(const struct spool_header *header, void *context),
                     void *context);
void spool_list_free(struct spool_list *list);

/* Notes in a spool that its writer lives, in case it dies with no chance to say when. */
void spool_mark_alive(const char *path);

/* Of this user's in a folder, those that only `weft recover` will finish. */
size_t count_abandoned_spools(const char *path);
