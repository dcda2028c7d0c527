/* XRT finds devices by looking through /sys and /dev. The few paths that it looks at lead to a
 * fixed tree, which is installed beside this library. Every other path is left alone. */
#pragma once

#include <limits.h>
#include <stdbool.h>

/* Returns `path` itself, which may be NULL, or its place in the tree, written to `scratch`. */
const char *sysfs_redirect(const char *path, char scratch[PATH_MAX]);
/* Turns a resolved path in the tree back into the one that the program should see. */
void sysfs_hide_tree(char *path);
bool sysfs_is_device_file(const char *path);
