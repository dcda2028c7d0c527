/* Writes to F.weft.d, which has the parts that cannot join F.weft. It is as safe as
 * store/write/destination.h. launch/read/side_files.h reads it. */
#pragma once

#include "store/write/destination.h"

#define SIDE_FOLDER_ENDING ".d"

/* `id` is a site's, for the file that a node's ranks share; or an owner's, for a whole job. */
struct file_name side_folder_name(const struct destination *destination, uint64_t id);
void side_folder_make(const struct destination *destination);
/* Opens a file in it to append to, and makes either if need be. */
int side_folder_open(const struct destination *destination, const char *path);
bool side_folder_append(const struct destination *destination, const void *data, size_t size,
                        struct error *error);

/* What a keeper saves in case its node dies. */
enum saved_file {
    SAVED_CHUNKS,  /* those that the streams have written, and that are not in place yet */
    SAVED_SPOOLS,  /* a copy of what they have not */
    SAVING_SPOOLS, /* the next such copy, until it is whole */
    SAVED_FILES,
};

struct file_name side_folder_saved_name(const struct destination *destination,
                                        enum saved_file which);
void side_folder_remove_saved(const struct destination *destination);
