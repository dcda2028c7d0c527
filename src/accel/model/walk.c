#include "accel/model/walk.h"

#include "accel/model/apply.h"
#include "store/read/stream.h"

#include <inttypes.h>

bool uses_accelerator(const struct stream *stream)
{
    for (size_t i = 0; i < stream->chunk_count; i++)
        if (stream->chunks[i].header.kind == CHUNK_ACCEL_EVENTS)
            return true;
    return false;
}

enum buffers_mode buffers_mode_of(const struct stream *stream)
{
    const char *name = stream_note(stream, NOTE_BUFFERS);
    for (int mode = 0; name && BUFFERS_MODE_NAMES[mode]; mode++)
        if (strcmp(name, BUFFERS_MODE_NAMES[mode]) == 0)
            return mode;
    return BUFFERS_SYNCED;
}

uint64_t contents_end_of(const struct stream *stream)
{
    return stream_note(stream, NOTE_CONTENTS_END) ? stream_number(stream, NOTE_CONTENTS_END)
                                                  : UINT64_MAX;
}

void walk_open(struct walk *walk, struct recording *recording, const struct accel_process *process)
{
    *walk = (struct walk){.model.first_frame = process->first_frame,
                          .recording = recording,
                          .stream = process->stream};
}

/* After one loss the later events break rules for want of what was lost, which is no news. */
static void report_loss(struct walk *walk, const char *cause)
{
    if (!walk->model.has_lost_events)
        messages_add(&walk->recording->damage, "%s: %s, event %" PRIu64 ": %s",
                     walk->recording->paths[walk->stream->chunks[0].file],
                     stream_name(walk->stream).text, walk->event_count, cause);
    walk->model.has_lost_events = true;
}

static bool load_next_chunk(struct walk *walk)
{
    while (walk->next_chunk < walk->stream->chunk_count) {
        const struct chunk *chunk = &walk->stream->chunks[walk->next_chunk++];
        if (chunk->header.kind != CHUNK_ACCEL_EVENTS)
            continue;
        if (chunk->header.sequence != walk->next_sequence)
            report_loss(walk, "the events that follow it are missing");
        walk->next_sequence = chunk->header.sequence + 1;
        struct error error;
        if (recording_load(walk->recording, chunk, &walk->content, &error)) {
            table_open(&walk->table, cursor_over(walk->content.data, walk->content.size));
            return true;
        }
        report_loss(walk, error.text);
    }
    return false;
}

/* The objects are stated again wherever a recording may come to begin. */
static bool is_known_already(struct walk *walk, const struct event *event)
{
    if (walk->restated_count > 0)
        return walk->restated_count--;
    walk->restated_count = event->kind == EVENT_SKIP && walk->event_count > 1 ? event->size : 0;
    return false;
}

bool walk_next(struct walk *walk, struct step *step)
{
    for (;;) {
        uint64_t fields[EVENT_WIDTH];
        struct error error;
        if (table_next(&walk->table, fields, EVENT_WIDTH, &step->tail)) {
            walk->event_count++;
            memcpy(&step->event, fields, sizeof fields);
            if (is_known_already(walk, &step->event))
                continue;
            if (model_apply(&walk->model, step, &error))
                return true;
            report_loss(walk, error.text);
            continue;
        }
        if (walk->table.failed)
            report_loss(walk, "the events that follow it are malformed");
        if (!load_next_chunk(walk))
            return false;
    }
}

void walk_close(struct walk *walk)
{
    model_free(&walk->model);
    bytes_free(&walk->content);
}
