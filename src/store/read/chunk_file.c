#include "store/read/chunk_file.h"

#include "base/app/alloc.h"
#include "store/format/table.h"

#include <stdlib.h>

static uint8_t *bytes_of_size(struct bytes *bytes, size_t size)
{
    uint8_t *workspace = bytes_extend(bytes, size);
    require_memory(workspace);
    return workspace;
}

void chunk_file_write(struct chunk_file *file, struct chunk_header header, const void *content,
                      size_t size)
{
    if (!file->workspace)
        file->workspace = xcalloc(1, chunk_workspace_size());
    file->packed.size = 0;
    uint8_t *packed = bytes_of_size(&file->packed, CHUNK_HEADER_SIZE + size + CHUNK_TRAILER_SIZE);
    fwrite(packed, 1, chunk_pack(header, size ? content : "", size, file->workspace, packed),
           file->stream);
}

void chunk_file_stage_row(struct chunk_file *file, const uint64_t fields[], size_t width,
                          const void *tail, size_t tail_size)
{
    struct staged_row *row =
        (struct staged_row *)bytes_of_size(&file->staged, staged_row_size(width, tail_size));
    row->tail_size = tail_size;
    if (width > 0)
        memcpy(row->fields, fields, width * sizeof *fields);
    if (tail_size > 0)
        memcpy(row->fields + width, tail, tail_size);
}

void chunk_file_stage_note(struct chunk_file *file, const char *key, const char *text)
{
    char *tail = xformat("%s %s", key, text);
    size_t size = strlen(tail) + 1;
    tail[strlen(key)] = 0;
    chunk_file_stage_row(file, NULL, 0, tail, size);
    free(tail);
}

void chunk_file_write_rows(struct chunk_file *file, struct chunk_header header, size_t width)
{
    uint8_t *content = xrealloc(NULL, 1, table_encoded_bound(file->staged.size));
    size_t columns_size,
        size = table_encode(file->staged.data, file->staged.size, width, content, &columns_size);
    if (header.kind == CHUNK_BLOCKS) {
        header.plain_size = (uint32_t)columns_size;
        header.packing = PACKING_BULK;
    }
    chunk_file_write(file, header, content, size);
    file->staged.size = 0;
    free(content);
}

void chunk_file_end_stream(struct chunk_file *file, uint64_t stream, const struct ending *ending,
                           const uint32_t chunk_counts[], size_t lane_count)
{
    uint8_t content[ENDING_MAX_SIZE + (lane_count + 1) * VARINT_MAX_SIZE];
    uint8_t *end = put_varint(put_ending(content, ending ?: &(struct ending){.kind = ENDING_EXIT}),
                              lane_count);
    for (size_t i = 0; i < lane_count; i++)
        end = put_varint(end, chunk_counts[i]);
    chunk_file_write(file,
                     (struct chunk_header){.kind = CHUNK_END, .lane = END_LANE, .stream = stream},
                     content, (size_t)(end - content));
}

void chunk_file_copy(struct chunk_file *file, struct recording *recording,
                     const struct chunk *chunk)
{
    struct error error;
    if (recording_load_whole(recording, chunk, &file->packed, &error))
        fwrite(file->packed.data, 1, file->packed.size, file->stream);
    else
        messages_add(&recording->damage, "%s", error.text);
}

void chunk_file_free(struct chunk_file *file)
{
    free(file->workspace);
    bytes_free(&file->staged);
    bytes_free(&file->packed);
}
