/* A made-up library. It keeps each tape in a file, with a word for the size before each record. */
#pragma once

#include <stddef.h>

long tape_mount(int drive, const char *path);
long tape_write(int drive, const void *record, size_t size);
long tape_read(int drive, void *record);
long tape_rewind(int drive);
long tape_skip(int drive);
