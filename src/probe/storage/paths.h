/* Which file a path stands for. No locks; errno is left alone. */
#pragma once

#include "probe/storage/files.h"

/* Makes `path` absolute as Darshan does: "//" and "/./" go, while ".." and links stay. */
struct io_file *file_at(int folder, const char *path);
/* The same, from the folder with this path. */
struct io_file *file_below(const char *folder, const char *path);
