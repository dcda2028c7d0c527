/* A stream of accelerator events and their data, written from start to end by one of weft's own
 * programs. The owner of the FILE checks it for errors. */
#pragma once

#include "accel/record/event.h"
#include "base/containers/idmap.h"
#include "store/read/blob_reader.h"
#include "store/read/chunk_file.h"

struct event_file {
    struct chunk_file lanes[3];
    uint32_t chunk_counts[3];
    uint64_t id;
    struct idmap stored;
    struct bytes reference;
};

void event_file_begin(struct event_file *file, FILE *stream);
void event_file_note(struct event_file *file, const char *key, const char *text);
void event_file_add(struct event_file *file, struct event event, const void *tail,
                    size_t tail_size);
/* Stores the data, and gives its reference, which lasts until the next. */
struct cursor event_file_store(struct event_file *file, const void *data, size_t size);
/* Stores the blocks of another recording's blob, so that its reference holds here too. */
bool event_file_copy_blob(struct event_file *file, struct blob blob, struct blob_reader *blobs,
                          struct error *error);
/* `ending` is optional. */
void event_file_end(struct event_file *file, const struct ending *ending);
