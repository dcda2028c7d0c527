/* The data files of an export. Each is named after its content, so it is written once, and the
 * files of an earlier export in the folder stay as they were. */
#pragma once

#include "accel/analysis/contents.h"
#include "base/text/text.h"

/* Set the first two fields. */
struct artifacts {
    const char *folder;
    struct blob_reader *blobs;
    struct idmap written;
    uint64_t *fresh; /* those that the folder did not have */
    size_t fresh_count;
};

/* Writes a range of a map of contents. */
bool artifacts_write(struct artifacts *artifacts, const struct spans *contents, struct range range,
                     uint64_t *key, struct error *error);
struct short_text artifact_name(uint64_t key);
/* Unless they are kept, the fresh files are removed. */
void artifacts_close(struct artifacts *artifacts, bool are_kept);
