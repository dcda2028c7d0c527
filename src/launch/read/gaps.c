#include "launch/read/gaps.h"

#include "launch/read/launch_state.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

static void state_launch_gaps(const struct recording *recording, size_t number,
                              struct messages *gaps)
{
    static const char *const fates[RANK_STATES] = {
        [RANK_MISSING] =
            "left nothing here: unrecorded, still running, or waiting for `weft recover`",
        [RANK_UNFINISHED] = "did not finish",
        [RANK_ABORTED] = "called MPI_Abort"};
    const struct recorded_job *job = &recording->jobs[number];
    char which[48] = "";
    if (recording->job_count > 1)
        snprintf(which, sizeof which, "in job %zu, ", number);
    struct launch_state state;
    launch_state_find(&state, recording, number);
    for (size_t i = RANK_STATES; i-- > 0;) {
        char *ranks = rank_set_text(&state.ranks[i]);
        if (fates[i] && state.ranks[i].count)
            messages_add(gaps, "%s%s of %" PRIu64 " %s", which, ranks, job->rank_count, fates[i]);
        free(ranks);
    }
    launch_state_free(&state);
    if (job->node_count > 1 && job->lacks_clock_error)
        messages_add(gaps,
                     "%sthe nodes are aligned by their calendars, whose error is unknown: no time "
                     "service keeps them",
                     which);
}

void recording_state_gaps(const struct recording *recording, struct messages *gaps)
{
    bool has_process = recording->job_count == 0, has_cause = recording->damage.count > 0;
    uint64_t copies = 0;
    for (size_t i = 0; i < recording->stream_count; i++) {
        const struct stream *stream = &recording->streams[i];
        has_process |= !stream->is_job;
        has_cause |= stream_note(stream, NOTE_GAP) != NULL;
        copies += stream->is_copy && !stream->is_job;
        has_cause |= stream->is_copy;
        if (stream->ending.failure[0])
            messages_add(gaps, "the recording of %s stopped early: %s", stream_name(stream).text,
                         stream->ending.failure);
        for (size_t k = 0; k < stream->note_count; k++)
            if (strcmp(stream->notes[k].key, NOTE_GAP) == 0)
                messages_add(gaps, "%s", stream->notes[k].text);
    }
    if (copies)
        messages_add(gaps,
                     "the later calls of %s are missing: still running, waiting for `weft "
                     "recover`, or lost with a node",
                     count_text(copies, "process").text);
    for (size_t i = 0; i < recording->job_count; i++)
        if (recording->jobs[i].is_launch)
            state_launch_gaps(recording, i, gaps);
    if (!has_process)
        messages_add(gaps, "no process was observed%s",
                     has_cause ? "" : ": the probe was not loaded, or was told to leave them out");
}
