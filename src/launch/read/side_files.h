/* F.weft.d has the parts that could not join F.weft, and is read with it. It may also have those of
 * other jobs that were given that name. */
#pragma once

#include "base/containers/idmap.h"
#include "store/read/recording.h"

#define NO_MAIN_FILE SIZE_MAX

struct file_list {
    char **paths;    /* ends with NULL */
    size_t *main_of; /* for a side file, the position of the file that it goes with */
    size_t count;
    struct idmap strangers; /* the streams of other jobs */
};

/* The paths, and then their side files. A path that has only those is left out. */
void side_files_list(struct file_list *list, char *const paths[]);
/* Finds the streams of other jobs, takes out the files that have no others, and says so. False if
 * there are none. */
bool side_files_drop_strangers(struct file_list *list, const struct recording *recording,
                               struct messages *left_out);
void file_list_free(struct file_list *list);
