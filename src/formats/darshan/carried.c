#include "formats/darshan/carried.h"

#include "base/app/alloc.h"
#include "base/app/files/file.h"
#include "storage/record/op.h"
#include "store/format/hash.h"
#include "store/format/note_keys.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    PIECE_SIZE = 256 << 10,
};

bool darshan_carry(struct chunk_file *out, int fd, const char *path, struct error *error)
{
    struct chunk_header header = {.kind = CHUNK_NOTES, .stream = random_id()};
    chunk_file_stage_note(out, NOTE_ROLE, ROLE_LOG);
    chunk_file_stage_note(out, NOTE_WEFT, WEFT_VERSION);
    chunk_file_write_rows(out, header, 0);

    header.kind = CHUNK_IO_LOG;
    header.lane = 1;
    uint8_t *piece = xcalloc(1, PIECE_SIZE);
    ssize_t size;
    for (; (size = pread(fd, piece, PIECE_SIZE, (off_t)header.sequence * PIECE_SIZE)) > 0;
         header.sequence++)
        chunk_file_write(out, header, piece, (size_t)size);
    free(piece);
    chunk_file_end_stream(out, header.stream, NULL, (const uint32_t[]){1, header.sequence}, 2);
    return size == 0 || fail_errno(error, "cannot read %s", path);
}

int darshan_unload(struct recording *recording, const struct stream *stream, struct error *error)
{
    int fd = file_temporary(error);
    struct bytes piece = {0};
    for (size_t i = 0; fd >= 0 && i < stream->chunk_count; i++) {
        const struct chunk *chunk = &stream->chunks[i];
        if (chunk->header.kind != CHUNK_IO_LOG)
            continue;
        if (!recording_load(recording, chunk, &piece, error)) {
            messages_add(&recording->damage, "%s", error->text);
        } else if (pwrite(fd, piece.data, piece.size, (off_t)chunk->header.sequence * PIECE_SIZE) !=
                   (ssize_t)piece.size) {
            error_set(error, "cannot write a temporary file in TMPDIR");
            close(fd);
            fd = -1;
        }
    }
    bytes_free(&piece);
    return fd;
}
