/* Reading a file whole, and writing one so that it appears whole or not at all. Errors name it. */
#pragma once

#include "base/app/files/overwrite.h"
#include "base/containers/bytes.h"

#include <limits.h>
#include <stdio.h>
#include <sys/types.h>

/* Appends the file to `contents`, with a NUL after it that `size` does not count. Refuses a file
 * of more than `limit` bytes. */
bool file_read(const char *path, size_t limit, struct bytes *contents, struct error *error);
/* The same through base/text/text_file.h. */
bool file_read_text(const char *path, size_t limit, struct bytes *text, struct error *error);

struct output {
    FILE *stream;
    const char *path;
    enum file_kind kind;
    char target[PATH_MAX];    /* `path` with its links followed */
    char temporary[PATH_MAX]; /* empty when writing straight to a pipe or device */
    bool is_nameless;         /* until it is committed */
};

/* "-" is standard output. `mode` is subject to the umask. Fails if overwrite_check does. */
bool output_open(struct output *output, const char *path, enum file_kind kind, mode_t mode,
                 struct error *error);
/* The same, but what was written before a kill stays, under a name that ends in .part. */
bool output_open_recording(struct output *output, const char *path, struct error *error);
/* Closes the stream and gives the file its name; discards it if any write failed. */
bool output_commit(struct output *output, struct error *error);
void output_discard(struct output *output);
/* Commits it if `is_written`, and otherwise discards it and returns false. */
bool output_finish(struct output *output, bool is_written, struct error *error);

bool file_write(const char *path, enum file_kind kind, const void *data, size_t size,
                struct error *error);

/* False too if either does not exist. */
bool is_same_file(const char *a, const char *b);

/* A private file with no name, in TMPDIR. Gives a descriptor, or -1. */
int file_temporary(struct error *error);
/* The same as a stream, or NULL. */
FILE *file_temporary_stream(struct error *error);
/* Fails if anything that was written to it has been lost. */
bool file_rewind_temporary(FILE *stream, struct error *error);

/* Calls `take` with `path`; or for a folder, with each file below it whose path ends in one of
 * `endings`, in order. That list ends with NULL. Returns how many there were. */
size_t file_each_below(const char *path, const char *const endings[],
                       void (*take)(const char *path, void *context), void *context);
