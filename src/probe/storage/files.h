/* The files that this process has named. One that is to outlast the call must be held: see
 * probe/storage/name_cache.h. No locks; errno is left alone. */
#pragma once

#include "probe/storage/name_cache.h"

#include <limits.h>

/* One stands for all that the patterns leave out, the other for pipes, sockets and the like. */
extern struct io_file excluded_file, nameless_file;
/* Stands for one that there was no memory for. A descriptor on it is looked up again. */
extern struct io_file missed_file;

/* For a name in angle brackets. */
struct io_file *file_named(const char *name);
/* What the kernel calls the file that `fd` is open on; NULL if it is not open. */
struct io_file *file_behind(int fd);

/* The object with this record id, made from `facts` if it is new. */
struct io_file *file_of_object(uint64_t id, const uint64_t facts[OBJECT_FACTS]);

/* Those whose numbers are not retired. */
void files_each(void (*visit)(void *file, void *context), void *context);

/* Learns what kind of file it is and how it is laid out, if that is not known. */
void file_examine(struct io_file *file, int fd);

/* The length of the kernel's name for a descriptor; 0 if that is no path. */
size_t read_kernel_name(int fd, char name[PATH_MAX]);
/* Counts the call as missed, and gives `missed_file`. */
struct io_file *file_for_lack_of_memory(void);
