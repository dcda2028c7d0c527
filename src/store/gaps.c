#include "store/gaps.h"

#include "store/notes.h"
#include "store/stream.h"

void recording_state_gaps(const struct recording *recording, struct messages *gaps)
{
    bool has_process = recording->job_count == 0;
    for (size_t i = 0; i < recording->stream_count; i++) {
        const struct stream *stream = &recording->streams[i];
        has_process |= !stream->is_job;
        if (stream->ending.failure[0])
            messages_add(gaps, "the recording of %s stopped early: %s", stream_name(stream).text,
                         stream->ending.failure);
        for (size_t k = 0; k < stream->note_count; k++)
            if (strcmp(stream->notes[k].key, NOTE_GAP) == 0)
                messages_add(gaps, "%s", stream->notes[k].text);
    }
    if (!has_process && recording->damage.count == 0)
        messages_add(gaps,
                     "no process was observed: a static or setuid program cannot be recorded");
}
