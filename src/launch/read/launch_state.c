#include "launch/read/launch_state.h"

#include "base/app/alloc.h"
#include "launch/process/origin.h"
#include "store/read/stream.h"

#include <stdlib.h>

/* Workers are often killed, so of a rank without MPI only the first process counts. */
static enum rank_state state_of(const struct recording *recording, const struct stream *stream,
                                bool is_first)
{
    if (stream_note(stream, NOTE_MPI_ABORTED))
        return RANK_ABORTED;
    if (stream_note(stream, NOTE_MPI))
        return stream_note(stream, NOTE_MPI_FINALIZED) ? RANK_FINISHED : RANK_UNFINISHED;
    const struct stream *last =
        stream->is_job ? stream : recording->processes[stream->process].last;
    return is_first && (last->ending.kind == ENDING_UNSEEN || last->ending.kind == ENDING_SIGNAL)
               ? RANK_UNFINISHED
               : RANK_FINISHED;
}

static int by_rank(const void *left, const void *right)
{
    const struct stream *a = *(const struct stream *const *)left,
                        *b = *(const struct stream *const *)right;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : (a > b) - (a < b);
}

void launch_state_find(struct launch_state *state, const struct recording *recording, size_t job)
{
    *state = (struct launch_state){0};
    const struct stream **streams = xcalloc(recording->stream_count, sizeof(struct stream *));
    size_t count = 0;
    for (size_t i = 0; i < recording->stream_count; i++)
        if (recording->streams[i].job == job)
            streams[count++] = &recording->streams[i];
    qsort(streams, count, sizeof(struct stream *), by_rank);
    uint64_t next = 0;
    for (size_t i = 0; i < count;) {
        uint64_t rank = streams[i]->rank;
        enum rank_state worst = RANK_FINISHED;
        for (size_t first = i; i < count && streams[i]->rank == rank; i++)
            worst = max_u64(worst, state_of(recording, streams[i], i == first));
        rank_set_add(&state->ranks[RANK_MISSING], (struct range){next, rank});
        rank_set_add(&state->ranks[worst], (struct range){rank, next = rank + 1});
    }
    rank_set_add(&state->ranks[RANK_MISSING],
                 (struct range){next, recording->jobs[job].rank_count});
    free(streams);
}

void launch_state_free(struct launch_state *state)
{
    for (size_t i = 0; i < RANK_STATES; i++)
        free(state->ranks[i].ranges);
}
