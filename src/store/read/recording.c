#include "store/read/recording.h"

#include "base/app/alloc.h"
#include "store/format/hash.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

int recording_descriptor(struct recording *recording, size_t file)
{
    if (recording->open_fd >= 0 && recording->open_file == file)
        return recording->open_fd;
    if (recording->open_fd >= 0)
        close(recording->open_fd);
    recording->open_file = file;
    recording->window.held.size = 0;
    recording->open_fd = open(recording->paths[file], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return recording->open_fd;
}

void recording_close(struct recording *recording)
{
    for (size_t i = 0; i < recording->stream_count; i++)
        free(recording->streams[i].notes);
    for (size_t i = 0; i < recording->path_count; i++)
        free(recording->paths[i]);
    if (recording->open_fd >= 0)
        close(recording->open_fd);
    free(recording->streams);
    free(recording->processes);
    free(recording->jobs);
    messages_free(&recording->left_out);
    free(recording->paths);
    free(recording->chunks);
    messages_free(&recording->damage);
    bytes_free(&recording->window.held);
    pool_free(&recording->texts);
}

static const uint8_t *read_payload(struct recording *recording, const struct chunk *chunk,
                                   size_t size)
{
    int fd = recording_descriptor(recording, chunk->file);
    return read_ahead(&recording->window, fd, chunk->offset + CHUNK_HEADER_SIZE, size);
}

bool recording_load_plain(struct recording *recording, const struct chunk *chunk,
                          struct bytes *plain)
{
    const uint8_t *payload = read_payload(recording, chunk, chunk->header.plain_size);
    plain->size = 0;
    bytes_append(plain, payload, payload ? chunk->header.plain_size : 0);
    require_memory(!plain->failed);
    return payload;
}

bool recording_load(struct recording *recording, const struct chunk *chunk, struct bytes *content,
                    struct error *error)
{
    const struct chunk_header *header = &chunk->header;
    const char *path = recording->paths[chunk->file];
    const uint8_t *payload = read_payload(recording, chunk, chunk_payload_size(header));
    if (!payload)
        return fail_errno(error, "%s: cannot read the chunk at byte %" PRIu64, path, chunk->offset);
    content->size = 0;
    require_memory(bytes_extend(content, (size_t)header->plain_size + header->body_size));
    return (checksum_of(payload, chunk_payload_size(header)) == header->payload_checksum &&
            chunk_unpack(header, payload, content->data)) ||
           fail(error, "%s: the chunk at byte %" PRIu64 " is damaged", path, chunk->offset);
}

bool recording_load_whole(struct recording *recording, const struct chunk *chunk,
                          struct bytes *whole, struct error *error)
{
    whole->size = 0;
    require_memory(bytes_extend(whole, chunk_size(&chunk->header)));
    return read_exactly(recording_descriptor(recording, chunk->file), whole->data, whole->size,
                        chunk->offset) ||
           fail_errno(error, "%s: cannot read the chunk at byte %" PRIu64,
                      recording->paths[chunk->file], chunk->offset);
}
