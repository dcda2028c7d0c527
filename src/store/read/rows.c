#include "store/read/rows.h"

#include <inttypes.h>

void stream_each_row(struct recording *recording, const struct stream *stream, uint16_t kind,
                     row_reader *take, void *context)
{
    struct bytes content = {0};
    for (const struct chunk *chunk = stream->chunks; chunk < stream->chunks + stream->chunk_count;
         chunk++) {
        struct error error;
        if (chunk->header.kind != kind)
            continue;
        if (!recording_load(recording, chunk, &content, &error)) {
            messages_add(&recording->damage, "%s", error.text);
            continue;
        }
        struct table_reader table;
        uint64_t fields[TABLE_MAX_WIDTH];
        bool is_sound = table_open(&table, cursor_over(content.data, content.size));
        for (struct cursor tail; table_next(&table, fields, TABLE_MAX_WIDTH, &tail);)
            is_sound &= take(fields, tail, context);
        if (!is_sound || table.failed)
            messages_add(&recording->damage, "%s: the chunk at byte %" PRIu64 " is malformed",
                         recording->paths[chunk->file], chunk->offset);
    }
    bytes_free(&content);
}
