/* What a stream says of itself, in its notes and its ending. */
#pragma once

#include "base/text.h"
#include "store/recording.h"

/* Reads the notes and the ending from the stream's chunks, and lists the chunks that it lacks as
 * damage. */
void stream_read(struct stream *stream, struct recording *recording);
void stream_free(struct stream *stream);

/* The text of the first note with this key, or NULL. */
const char *stream_note(const struct stream *stream, const char *key);
/* The same as a number, or 0. */
uint64_t stream_number(const struct stream *stream, const char *key);

/* For messages: "process 4711 (python3)". */
struct short_text stream_name(const struct stream *stream);
