/* File calls made straight to the kernel, for code inside the user's process: other preloaded
 * libraries do not see them, and they are no cancellation points. Failures set errno. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

/* Close-on-exec; a new file is private to its owner. */
int raw_open(const char *path, int flags);
/* Leaves errno alone unless it fails. */
bool raw_close(int fd);
void raw_unlink(const char *path);
ssize_t raw_read_at(int fd, void *data, size_t size, uint64_t offset);

/* These two fail where a file-size limit or a closed pipe would kill the process. */
bool raw_write_unsignalled(int fd, const void *data, size_t size);
bool raw_reserve(int fd, uint64_t offset, uint64_t size);
