/* Rewrites the chunks of a recording that hold names, or record ids made from names. */
#include "base/alloc.h"
#include "io/alias.h"
#include "io/journal.h"
#include "io/record_id.h"
#include "store/notes.h"
#include "store/stream.h"

#include <inttypes.h>
#include <stdlib.h>

struct rewriting {
    struct aliases *aliases;
    const struct stream *stream;
    bool has_command;
    struct bytes content, tail;
    struct tally tally;
    uint8_t packed[TALLY_PACKED_BOUND];
    struct op ops[TRACE_CHUNK_OPS];
    struct trace_workspace trace;
};

/* Each leaves the row's new tail in `tail`, or returns false to drop the row. */
static bool rewrite_note(struct rewriting *work, struct cursor row)
{
    const char *key = cursor_text(&row), *text = cursor_text(&row), *tab = strchr(text, '\t');
    struct bytes *tail = &work->tail;
    bytes_append(tail, key, strlen(key) + 1);
    if (strcmp(key, NOTE_ARGUMENT) == 0) {
        if (work->has_command)
            return false;
        char *command = stream_command(work->stream);
        bytes_format(tail, "%s", alias_of_command(work->aliases, command).text);
        free(command);
        work->has_command = true;
    } else if (strcmp(key, NOTE_HOST) == 0) {
        bytes_format(tail, "%s", alias_of_host(work->aliases, text).text);
    } else if (strcmp(key, NOTE_UID) == 0) {
        bytes_format(tail, "%" PRIu64,
                     alias_of_user(work->aliases, stream_number(work->stream, NOTE_UID)));
    } else if (strcmp(key, NOTE_MOUNT) == 0 && tab) {
        bytes_format(tail, "%.*s\t%s", (int)(tab - text), text,
                     alias_of_path(work->aliases, tab + 1, strlen(tab + 1)));
    } else {
        bool is_pattern = strcmp(key, NOTE_INCLUDE) == 0 || strcmp(key, NOTE_EXCLUDE) == 0;
        bytes_format(tail, "%s",
                     is_pattern                   ? "some patterns"
                     : strcmp(key, NOTE_GAP) == 0 ? HIDDEN_GAP
                                                  : text);
    }
    bytes_append(tail, "", 1);
    return true;
}

static bool rewrite_name(struct rewriting *work, struct cursor row)
{
    const char *name = (const char *)row.at;
    if (row.left == 0)
        return true;
    alias_file(work->aliases, record_id_of(name, row.left), name, row.left);
    bytes_format(&work->tail, "%s", alias_of_path(work->aliases, name, row.left));
    return true;
}

static bool rewrite_object(struct rewriting *work, uint64_t fields[], struct cursor row)
{
    alias_container(work->aliases, fields + OBJECT_POOL);
    fields[OBJECT_ID] = alias_of_id(work->aliases, fields[OBJECT_ID]);
    fields[OBJECT_FOLDER] = alias_of_id(work->aliases, fields[OBJECT_FOLDER]);
    bytes_format(&work->tail, "%s", alias_of_path(work->aliases, (const char *)row.at, row.left));
    return true;
}

static bool rewrite_tally(struct rewriting *work, const uint64_t fields[], struct cursor row)
{
    uint64_t *source = &work->tally.fields[TALLY_RENAMED_FROM];
    if (fields[TALLY_ROW_FILE] != HEAT_FILE && tally_unpack(&work->tally, row) && *source) {
        *source = alias_of_id(work->aliases, *source);
        row = cursor_over(work->packed,
                          (size_t)(tally_pack(&work->tally, false, work->packed) - work->packed));
    }
    bytes_append(&work->tail, row.at, row.left);
    return true;
}

static void rewrite_table(struct rewriting *work, const struct chunk_header *header,
                          struct chunk_file *out)
{
    struct table_reader table;
    uint64_t fields[TABLE_MAX_WIDTH];
    size_t width =
        table_open(&table, cursor_over(work->content.data, work->content.size)) ? table.width : 0;
    for (struct cursor row; table_next(&table, fields, TABLE_MAX_WIDTH, &row);) {
        work->tail.size = 0;
        if (header->kind == CHUNK_NOTES        ? rewrite_note(work, row)
            : header->kind == CHUNK_IO_NAMES   ? rewrite_name(work, row)
            : header->kind == CHUNK_IO_OBJECTS ? rewrite_object(work, fields, row)
                                               : rewrite_tally(work, fields, row))
            chunk_file_stage_row(out, fields, width, work->tail.data, work->tail.size);
        require_memory(!work->tail.failed);
    }
    chunk_file_write_rows(out, *header, width);
}

static void rewrite_trace(struct rewriting *work)
{
    size_t count =
        trace_decode(cursor_over(work->content.data, work->content.size), &work->trace, work->ops);
    for (struct op *op = work->ops; op < work->ops + count; op++)
        op->offset = op->kind == OP_RENAME_TO ? alias_of_id(work->aliases, op->offset) : op->offset;
    work->content.size = 0;
    require_memory(bytes_extend(&work->content, (count + 8) * TRACE_COLUMNS * sizeof(uint64_t)));
    work->content.size =
        count ? trace_encode(work->ops, count, &work->trace, work->content.data) : 0;
}

static void rewrite_end(struct rewriting *work)
{
    struct cursor end = cursor_over(work->content.data, work->content.size);
    for (int i = 0; i < 3; i++)
        cursor_varint(&end);
    char *failure = (char *)end.at;
    size_t length = strlen(cursor_text(&end));
    if (length > 0)
        memset(failure, '?', length);
}

static void rewrite_chunk(struct rewriting *work, struct recording *recording,
                          const struct chunk *chunk, struct chunk_file *out)
{
    struct error error;
    uint16_t kind = chunk->header.kind;
    if (!recording_load(recording, chunk, &work->content, &error)) {
        messages_add(&recording->damage, "%s", error.text);
    } else if (kind == CHUNK_NOTES || kind == CHUNK_IO_NAMES || kind == CHUNK_IO_OBJECTS ||
               kind == CHUNK_IO_TALLIES || kind == CHUNK_IO_SHARED) {
        rewrite_table(work, &chunk->header, out);
    } else {
        if (kind == CHUNK_IO_TRACE)
            rewrite_trace(work);
        if (kind == CHUNK_END)
            rewrite_end(work);
        chunk_file_write(out, chunk->header, work->content.data, work->content.size);
    }
}

/* A stream's names are in an earlier lane than all that refers to them. */
void anonymize_recording(struct aliases *aliases, struct recording *recording,
                         struct chunk_file *out)
{
    struct rewriting *work = xcalloc(1, sizeof *work);
    work->aliases = aliases;
    for (size_t i = 0; i < recording->stream_count; i++) {
        work->stream = &recording->streams[i];
        work->has_command = false;
        for (size_t k = 0; !work->stream->is_log && k < work->stream->chunk_count; k++)
            rewrite_chunk(work, recording, &work->stream->chunks[k], out);
    }
    bytes_free(&work->content);
    bytes_free(&work->tail);
    free(work);
}
