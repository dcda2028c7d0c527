/* Gives a finished file its name, or a place in F.weft.d if that would destroy something.
 * launch/process/naming.h decides what it may replace. Nothing here uses malloc. */
#pragma once

#include "store/write/destination.h"

/* What has a name now. */
struct existing_file {
    enum existing_kind {
        EXISTING_NONE, /* or a pipe or device */
        EXISTING_EMPTY,
        EXISTING_RECORDING,
        EXISTING_OTHER,
    } kind;
    uint64_t identity;             /* changes with the file's content */
    char host[72], job_family[64]; /* as a recording names them; or empty */
};

struct existing_file existing_file_at(const char *path);

/* Gives the file under the working name its place. */
bool placement_publish(const struct destination *destination, struct file_name *place,
                       struct error *error);
