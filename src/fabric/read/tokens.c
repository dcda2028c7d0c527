#include "fabric/read/tokens.h"

#include "base/app/alloc.h"

#include <stdlib.h>

void token_reader_open(struct token_reader *reader, struct recording *recording,
                       const struct fabric_run *run)
{
    *reader = (struct token_reader){
        recording, run, .values = xcalloc(run->mapped->design.count.channels, sizeof(uint64_t))};
}

static void load_next_chunk(struct token_reader *reader)
{
    const struct chunk *chunk = reader->run->token_chunks[reader->next_chunk++];
    struct error error;
    if (!recording_load(reader->recording, chunk, &reader->content, &error)) {
        messages_add(&reader->recording->damage, "%s", error.text);
        return;
    }
    reader->rest = cursor_over(reader->content.data, reader->content.size);
    cursor_take(&reader->rest, chunk->header.plain_size);
    reader->cycle = 0;
    memset(reader->values, 0, reader->run->mapped->design.count.channels * sizeof *reader->values);
}

bool token_reader_next(struct token_reader *reader, struct token *token)
{
    for (;;) {
        while (reader->rest.left == 0 && reader->next_chunk < reader->run->token_chunk_count)
            load_next_chunk(reader);
        if (reader->rest.left == 0)
            return false;
        uint64_t place = cursor_varint(&reader->rest), channel = place >> 1;
        reader->cycle += place & 1 ? cursor_varint(&reader->rest) : 0;
        uint64_t step = unzigzag(cursor_varint(&reader->rest));
        if (!reader->rest.failed && channel < reader->run->mapped->design.count.channels) {
            *token =
                (struct token){reader->cycle, reader->values[channel] += step, (uint32_t)channel};
            return true;
        }
        messages_add(&reader->recording->damage, "%s: some tokens of invocation %zu are malformed",
                     reader->recording->paths[reader->run->stream->chunks->file],
                     reader->run->number);
        reader->rest.left = 0;
    }
}

void token_reader_close(struct token_reader *reader)
{
    bytes_free(&reader->content);
    free(reader->values);
}
