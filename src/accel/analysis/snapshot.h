/* An argument's bytes as the device had them just before or just after one run. */
#pragma once

#include "accel/model/walk.h"
#include "base/containers/spans.h"
#include "store/read/blob_reader.h"

#include <stdio.h>

struct snapshot_request {
    uint64_t frame, run;
    const char *argument; /* its index, its name, or "scratchpad" */
    bool is_after;
};

struct snapshot {
    uint64_t size;
    char type[64]; /* as the kernel declares the argument, such as "float*"; or empty */
    /* Whether runs that might have written some bytes lie between the moment and their sighting. */
    bool assumes_unchanged;

    struct bytes scalar;
    struct range range;
    struct spans contents;
};

/* Fails if the recording does not show every byte. Free the snapshot either way. */
bool snapshot_take(struct snapshot *snapshot, struct recording *recording,
                   const struct accel_process *process, const struct snapshot_request *request,
                   struct error *error);
bool snapshot_write(const struct snapshot *snapshot, struct blob_reader *blobs, FILE *stream,
                    struct error *error);
void snapshot_free(struct snapshot *snapshot);
