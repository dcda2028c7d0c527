/* The files that this process has named. One that is to outlast the call must be held: see
 * probe/storage/name_cache.h. No locks; errno is left alone. */
#pragma once

#include "probe/books/meters.h"
#include "probe/storage/name_cache.h"

#include <limits.h>

/* One stands for all that are of no concern, the other for pipes, sockets and the like. */
extern struct io_file excluded_file, nameless_file;
/* Stands for one that there was no memory for. A descriptor on it is looked up again. */
extern struct io_file missed_file;

/* For a name in angle brackets. */
struct io_file *file_named(const char *name);
/* Whatever the patterns say. */
struct io_file *file_recorded_as(const char *name);
/* What the kernel calls the file that `fd` is open on; NULL if it is not open. */
struct io_file *file_behind(int fd);

/* The object with this record id, made from `facts` if it is new. */
struct io_file *file_of_object(uint64_t id, const uint64_t facts[OBJECT_FACTS]);

/* Those whose numbers are not retired. */
void files_each(void (*visit)(void *file, void *context), void *context);

/* Learns what kind of file it is and how it is laid out, if that is not known. Gives the file,
 * which for a device only that can tell. */
struct io_file *file_examine(struct io_file *file, int fd);

/* Counts what the tables lack, if the file stands for some that are left out. */
void file_meter_left_out(const struct io_file *file, enum left_out_field field, uint64_t amount);

/* Counts one call as excluded, and gives the file that stands for such. */
struct io_file *file_leave_call_out(const struct op *op);

/* For a call that the kernel counts, and that gave this result. */
static inline long file_meter(const struct io_file *file, enum op_kind way, long result)
{
    if (file->meter && result > 0)
        file_meter_left_out(file, LEFT_OUT_BYTES + way, (uint64_t)result);
    return meter_seen(way, result);
}

/* Counts the call as missed, and gives `missed_file`. */
struct io_file *file_for_lack_of_memory(void);
