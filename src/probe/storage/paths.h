/* Which file a path stands for. No locks; errno is left alone. */
#pragma once

#include "probe/storage/files.h"

/* Makes `path` absolute as Darshan does: "//" and "/./" go, while ".." and links stay. */
struct io_file *file_at(int folder, const char *path);
/* What `fd` is, having been opened as ".." of the folder. A walk climbs back like that, and each
 * step would otherwise give all the later files new, longer names. */
struct io_file *file_above(int folder, int fd);
/* As file_at, from the folder with this path. */
struct io_file *file_below(const char *folder, const char *path);
