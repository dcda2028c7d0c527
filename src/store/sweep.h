/* Where spools live, and finishing those whose writers have gone. */
#pragma once

#include "store/spool.h"

/* Of a file beside the spools that is of use only while somebody has a lock on it. */
#define SIGNATURES_ENDING ".signatures"

enum {
    SPOOL_FOLDER_CHOICES = 2,
};

/* The folders to keep spools in, best first: WEFT_SPOOL if it is set, else a private folder in
 * /dev/shm, then one in /tmp. False if there is no such choice. */
bool spool_folder(size_t choice, char folder[PATH_MAX]);

/* Creates this process's spool in the first folder that has room for it and its first lane, for
 * notes. Finishes the spool that an earlier program left under this process id. Uses no malloc. */
bool spool_begin(struct spool *spool, const struct destination *destination, uint64_t stream,
                 spool_settler *settle, struct error *error);

/* These two use no malloc either. */
void spool_each_of_owner(const char *folder, uint64_t owner,
                         void (*visit)(const char *path, void *context), void *context);
/* Whether a process on this node, recorded by preloading alone, is still adding to a file. */
bool spool_is_appending_to(const char *recording);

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
    spool_settler *settle;
    void (*observe)(const struct sweep_result *result, void *context); /* optional */
    void *context;
    const char *path; /* of the only recording to sweep, unless NULL */
    /* Optional: how this process ended, which it had no chance to say. */
    const struct ending *ending;
    int32_t pid;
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

/* Whether the `weft record` that owns this process's spool is there to sweep it. */
bool spool_has_sweeper(const struct spool *spool);
