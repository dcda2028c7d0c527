#include "input/commands.h"

#include "base/text/secrets.h"
#include "store/format/note_keys.h"
#include "store/format/table.h"

static char *masked_copy(struct masker *masker, const char *argument, struct pool *pool)
{
    size_t size = masked_size(strlen(argument));
    char *copy = pool_take(pool, size);
    mask_argument(masker, argument, copy, size);
    return copy;
}

void mask_recorded_commands(struct recording *recording)
{
    for (size_t i = 0; i < recording->stream_count; i++) {
        struct stream *stream = &recording->streams[i];
        struct masker masker = {0};
        struct pool scratch = {0};
        for (size_t k = 0; k < stream->note_count; k++) {
            struct note *note = &stream->notes[k];
            if (strcmp(note->key, NOTE_ARGUMENT) != 0)
                continue;
            const char *masked = masked_copy(&masker, note->text, &scratch);
            if (strcmp(masked, note->text) != 0)
                note->text = pool_copy(&recording->texts, masked, strlen(masked));
        }
        pool_free(&scratch);
    }
}

void mask_logged_command(struct io_job *job)
{
    job->command = masked_copy(&(struct masker){.expects_script = true}, job->command, &job->pool);
}

/* Stages the notes, and returns whether any has changed. */
static bool stage_masked(struct masker *masker, struct cursor content, struct chunk_file *out)
{
    struct table_reader table;
    struct pool scratch = {0};
    bool has_changed = false;
    table_open(&table, content);
    for (struct cursor row; table_next(&table, NULL, 0, &row);) {
        const char *key = cursor_text(&row), *text = cursor_text(&row);
        const char *masked =
            strcmp(key, NOTE_ARGUMENT) == 0 ? masked_copy(masker, text, &scratch) : text;
        has_changed |= strcmp(masked, text) != 0;
        chunk_file_stage_note(out, key, masked);
    }
    pool_free(&scratch);
    return has_changed;
}

void copy_stream_masked(struct recording *recording, const struct stream *stream,
                        struct chunk_file *out)
{
    struct masker masker = {0};
    struct bytes content = {0};
    struct error ignored; /* copying fails in the same way, and says so */
    for (const struct chunk *chunk = stream->chunks; chunk < stream->chunks + stream->chunk_count;
         chunk++) {
        if (chunk->header.kind == CHUNK_NOTES &&
            recording_load(recording, chunk, &content, &ignored) &&
            stage_masked(&masker, cursor_over(content.data, content.size), out))
            chunk_file_write_rows(out, chunk->header, 0);
        else
            chunk_file_copy(out, recording, chunk);
        out->staged.size = 0;
    }
    bytes_free(&content);
}
