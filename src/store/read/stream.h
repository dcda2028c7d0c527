/* What a stream says of itself, in its notes and its ending. */
#pragma once

#include "base/containers/bytes.h"
#include "base/text/text.h"
#include "store/read/recording.h"

/* Reads the notes and the ending from the stream's chunks, and lists the chunks that it lacks as
 * damage. */
void stream_read(struct stream *stream, struct recording *recording);

/* The text of the first note with this key, or NULL. */
const char *stream_note(const struct stream *stream, const char *key);
/* The same as a number, or 0. */
uint64_t stream_number(const struct stream *stream, const char *key);
/* Those of the last note with this key, and zeros for the rest. False if there is none. */
bool stream_numbers(const struct stream *stream, const char *key, uint64_t numbers[], size_t count);

/* A time of the stream's clock, in nanoseconds since the recording's first stream began. */
uint64_t stream_time(const struct recording *recording, const struct stream *stream, uint64_t time);

/* From its start to its end, or if that was unseen to its last sign of life. False if either was
 * not recorded. */
bool stream_duration(const struct stream *stream, uint64_t *duration);

/* What the kernel counted: times, and the bytes that came from or went to storage devices. */
struct usage {
    uint64_t user_time, system_time, bytes_read, bytes_written;
};

/* For a process, since it was forked; for a job, of all the processes that were waited for. False
 * if the stream ended with no chance to say. */
bool stream_usage(const struct stream *stream, struct usage *usage);

/* With a space before it, unless it is the first. */
void append_shell_word(struct bytes *text, const char *argument);
/* Its command line, quoted as for a shell. The caller frees it. */
char *stream_command(const struct stream *stream);

/* For messages: "process 4711 (python3)". */
struct short_text stream_name(const struct stream *stream);
