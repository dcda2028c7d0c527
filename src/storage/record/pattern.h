/* How files are named, and which paths are recorded. Safe in signal handlers. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* `patterns` are separated by colons. In each, * stands for any text and ? for one byte. One that
 * starts with a slash matches a path or a folder above it; any other may start at any component. */
bool path_matches(const char *path, const char *patterns);

enum path_class {
    PATH_IS_RECORDED,
    PATH_IS_SYSTEMS, /* the system's own software, settings or state */
    PATH_IS_EXCLUDED,
    PATH_IS_DEVICE, /* to be recorded if it turns out to be a disk or a plain file */
};

/* By the patterns of --include and --exclude. */
enum path_class path_classify(const char *path, const char *include, const char *exclude);

#define UNREACHABLE "/(unreachable)" /* stands for a folder that has no path */

enum {
    LONGEST_PATH = 3 * PATH_MAX, /* openat can go deeper; such names share their start */
};

/* Adds `path`, without its "." and doubled slashes, to the folder's from `name` to `end`. */
void path_append(const char name[LONGEST_PATH + 2], char *end, const char *path);
/* Such a path says nothing of the file: /dev/stdout, /proc/self/fd/3. */
bool path_names_descriptor(const char *path);
