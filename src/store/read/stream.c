#include "store/read/stream.h"

#include "base/app/alloc.h"
#include "store/format/note_keys.h"
#include "store/format/table.h"

#include <inttypes.h>
#include <stdlib.h>

const char *stream_note(const struct stream *stream, const char *key)
{
    for (size_t i = 0; i < stream->note_count; i++)
        if (*stream->notes[i].key == *key && strcmp(stream->notes[i].key, key) == 0)
            return stream->notes[i].text;
    return NULL;
}

uint64_t stream_number(const struct stream *stream, const char *key)
{
    const char *text = stream_note(stream, key);
    uint64_t number;
    return text && parse_count(text, &number) ? number : 0;
}

struct short_text stream_name(const struct stream *stream)
{
    struct short_text name = {"the job"};
    const char *program = stream_note(stream, NOTE_ARGUMENT);
    if (stream->is_job)
        return stream->is_trace     ? (struct short_text){"the trace"}
               : stream->is_symbols ? (struct short_text){"the list of symbols"}
                                    : name;
    if (program && stream->is_in_launch)
        snprintf(name.text, sizeof name.text, "rank %u, process %u (%.20s)", (unsigned)stream->rank,
                 (unsigned)stream_number(stream, NOTE_PID), basename(program));
    else if (program)
        snprintf(name.text, sizeof name.text, "process %" PRIu64 " (%.30s)",
                 stream_number(stream, NOTE_PID), basename(program));
    else
        snprintf(name.text, sizeof name.text, "stream %016" PRIx64, stream->id);
    return name;
}

uint64_t stream_time(const struct recording *recording, const struct stream *stream, uint64_t time)
{
    /* Streams that lost their notes have no date, and sort first. */
    const struct stream *first = recording->streams;
    while (first < stream && (!first->date || first->job == NO_JOB))
        first++;
    return stream->date - first->date + range_size((struct range){stream->clock, time});
}

bool stream_duration(const struct stream *stream, uint64_t *duration)
{
    *duration = range_size((struct range){stream->clock, stream->ending.time});
    return stream->clock && stream->ending.time;
}

bool stream_numbers(const struct stream *stream, const char *key, uint64_t numbers[], size_t count)
{
    size_t i = stream->note_count;
    while (i > 0 && strcmp(stream->notes[i - 1].key, key) != 0)
        i--;
    char *text = i ? stream->notes[i - 1].text : "";
    for (size_t k = 0; k < count; k++)
        numbers[k] = strtoull(text, &text, 10);
    return i > 0;
}

bool stream_usage(const struct stream *stream, struct usage *usage)
{
    uint64_t numbers[4] = {0};
    bool is_known = stream->ending.kind != ENDING_UNSEEN &&
                    stream_numbers(stream, NOTE_USAGE, numbers, COUNT_OF(numbers));
    *usage = (struct usage){numbers[0], numbers[1], numbers[2], numbers[3]};
    return is_known;
}

void append_shell_word(struct bytes *text, const char *argument)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";
    const char *quote = *argument && !argument[strspn(argument, plain)] ? "" : "'";
    bytes_format(text, "%s%s", text->size ? " " : "", quote);
    for (; *argument; argument++)
        bytes_append(text, *argument == '\'' ? "'\\''" : argument, *argument == '\'' ? 4 : 1);
    bytes_format(text, "%s", quote);
}

char *stream_command(const struct stream *stream)
{
    struct bytes text = {0};
    bytes_format(&text, "%s", "");
    for (size_t i = 0; i < stream->note_count; i++)
        if (strcmp(stream->notes[i].key, NOTE_ARGUMENT) == 0)
            append_shell_word(&text, stream->notes[i].text);
    require_memory(!text.failed);
    return (char *)text.data;
}

static bool read_notes(struct stream *stream, struct cursor content, struct pool *texts)
{
    struct table_reader table;
    struct cursor tail;
    table_open(&table, content);
    while (table_next(&table, NULL, 0, &tail)) {
        char *key = pool_copy(texts, tail.at, tail.left),
             *text = key + strlen(cursor_text(&tail)) + 1;
        cursor_text(&tail);
        if (tail.failed)
            return false;
        *APPEND(stream->notes, stream->note_count) = (struct note){key, text};
    }
    return !table.failed;
}

/* Also adds up how many chunks the stream should have before this one. */
static bool read_ending(struct stream *stream, struct cursor content, uint64_t *chunk_count)
{
    for (uint64_t lanes = cursor_ending(&content, &stream->ending); lanes > 0 && !content.failed;
         lanes--)
        *chunk_count += cursor_varint(&content);
    stream->has_ending = !content.failed;
    stream->is_copy = stream->ending.kind == ENDING_COPIED;
    if (stream->is_copy)
        stream->ending.kind = ENDING_UNSEEN;
    return stream->has_ending;
}

/* With no ending to say, the last chunk of each lane tells how many came before it. */
static uint64_t count_chunks_implied(const struct stream *stream)
{
    uint64_t count = 0;
    for (size_t i = 0; i < stream->chunk_count; i++) {
        const struct chunk_header *header = &stream->chunks[i].header;
        if (i + 1 == stream->chunk_count || stream->chunks[i + 1].header.lane != header->lane)
            count += (uint64_t)header->sequence + 1;
    }
    return count;
}

void stream_read(struct stream *stream, struct recording *recording)
{
    const char *path = recording->paths[stream->chunks[0].file];
    struct bytes content = {0};
    uint64_t announced = 1;
    for (size_t i = 0; i < stream->chunk_count; i++) {
        const struct chunk *chunk = &stream->chunks[i];
        struct error error;
        if (chunk->header.kind != CHUNK_NOTES && chunk->header.kind != CHUNK_END)
            continue;
        if (!recording_load(recording, chunk, &content, &error)) {
            messages_add(&recording->damage, "%s", error.text);
            continue;
        }
        struct cursor bytes = cursor_over(content.data, content.size);
        if (chunk->header.kind == CHUNK_NOTES ? !read_notes(stream, bytes, &recording->texts)
                                              : !read_ending(stream, bytes, &announced))
            messages_add(&recording->damage, "%s: the chunk at byte %" PRIu64 " is malformed",
                         recording->paths[chunk->file], chunk->offset);
    }
    bytes_free(&content);

    const char *role = stream_note(stream, NOTE_ROLE);
    stream->is_log = role && strcmp(role, ROLE_LOG) == 0;
    stream->is_trace = role && strcmp(role, ROLE_TRACE) == 0;
    stream->is_symbols = role && strcmp(role, ROLE_SYMBOLS) == 0;
    stream->job = stream->is_log || stream->is_trace || stream->is_symbols ? NO_JOB : 0;
    stream->is_job = stream->job == NO_JOB || (role && strcmp(role, ROLE_JOB) == 0);
    stream->owner = stream->is_job ? stream->id : stream_number(stream, NOTE_JOB);
    stream->date = stream_number(stream, NOTE_DATE);
    stream->clock = stream_number(stream, NOTE_CLOCK);
    uint64_t expected = max_u64(announced, count_chunks_implied(stream));
    if (expected > stream->chunk_count)
        messages_add(&recording->damage, "%s: %s lacks %s", path, stream_name(stream).text,
                     count_text(expected - stream->chunk_count, "chunk").text);
    if (!stream->has_ending)
        messages_add(&recording->damage,
                     "%s: %s has no end: the file was cut, it is still being recorded, or the rest "
                     "waits for `weft recover`",
                     path, stream_name(stream).text);
}
