/* Adds notes to a stream: see store/format/note_keys.h. */
#pragma once

#include "store/format/note_keys.h"
#include "store/write/spool.h"

#include <sys/resource.h>

bool notes_begin(struct spool *spool, struct error *error);
bool note_text(struct spool *spool, const char *key, const char *text, struct error *error);
/* Zeros at the end are left out. */
bool note_numbers(struct spool *spool, const char *key, const uint64_t numbers[], size_t count,
                  struct error *error);
bool note_number(struct spool *spool, const char *key, uint64_t number, struct error *error);

/* What the kernel has counted so far for RUSAGE_SELF or RUSAGE_CHILDREN. */
bool note_usage(struct spool *spool, int who, struct error *error);
/* The file systems that can hold a user's files. */
bool note_mounts(struct spool *spool, struct error *error);
bool note_usage_of(struct spool *spool, const struct rusage *usage, struct error *error);
