/* The files that this process has named lately, in bounded memory.
 *
 * They lie in a trie by their record ids. Once there are many, a new one takes the place of the
 * least recently used on its way through the trie that nobody holds. That one's number is retired:
 * no operation will bear it again, and if its name returns, it gets a new number.
 *
 * A thread holds the last few files that it was given, which lasts for the call that it is in. To
 * keep one longer, hold it. A forked child inherits all. No locks; errno is left alone. */
#pragma once

#include "probe/storage/file.h"

/* NULL if it is not there; for lack of memory. */
struct io_file *name_cache_find(uint64_t id);
struct io_file *name_cache_add(uint64_t id, const char *name, size_t length, uint8_t unwanted_apis);

uint32_t file_take_number(void);
void name_cache_each(void (*visit)(void *file, void *context), void *context);

/* These take any file, or NULL. The first gives it back. After the second it lasts for this call.
 */
struct io_file *file_hold(struct io_file *file);
void file_release(struct io_file *file);
void files_release_threads_own(void);
