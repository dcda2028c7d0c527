/* Keeps spools from taking the memory file system that the program needs. Uses no malloc. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A user's spools together stay within the file system's size over this number. */
enum spool_need {
    NEED_TO_RECORD = 2,
    NEED_FOR_SPEED = 8,
};

/* Whether the spool at `path` may take `size` more bytes. If not, errno is ENOSPC. */
bool spool_share_allows(const char *path, uint64_t size, enum spool_need need);
