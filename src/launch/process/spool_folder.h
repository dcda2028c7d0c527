/* Where spools live. Nothing here uses malloc. */
#pragma once

#include "store/write/spool_files.h"

/* Of a file beside the spools that is of use only while somebody has a lock on it. */
#define SIGNATURES_ENDING ".signatures"

enum {
    SPOOL_FOLDER_CHOICES = 2,
};

/* The folders to keep spools in, best first: WEFT_SPOOL if it is set, else a private folder in
 * /dev/shm, then one in /tmp. False if there is no such choice. */
bool spool_folder(size_t choice, char folder[PATH_MAX]);

/* Creates this process's spool in the first folder that has room for it and its first lane, for
 * notes. */
bool spool_begin(struct spool *spool, const struct destination *destination, uint64_t stream,
                 spool_flusher *flush, struct error *error);

/* Whether a process on this node, recorded by preloading alone, is still adding to a file. */
bool spool_is_appending_to(const char *recording);
