#include "storage/read/phases.h"

#include "base/app/alloc.h"
#include "base/range.h"
#include "storage/read/capture.h"
#include "store/format/note_keys.h"
#include "store/format/table.h"
#include "store/read/stream.h"

#include <stdlib.h>

/* Until it ends, its `progress` is the process's at its start. */
struct marked {
    struct phase phase;
    struct marked *outer, *next;
};

struct marking {
    const struct captured_stream *stream;
    struct marked *first, **last_link;
    struct idmap innermost; /* by thread */
    struct pool pool;
};

static void conclude(struct phase *phase, uint64_t time, const uint64_t progress[PROGRESS_WIDTH])
{
    phase->duration = range_size((struct range){phase->start, time});
    for (size_t i = 0; i < PROGRESS_WIDTH; i++)
        phase->progress[i] = range_size((struct range){phase->progress[i], progress[i]});
}

static void take_mark(struct marking *marking, const uint64_t fields[MARK_WIDTH],
                      struct cursor name)
{
    const struct stream *stream = marking->stream->stream;
    uint64_t time = fields[MARK_TIME] + (uint64_t)marking->stream->shift;
    struct marked *current = idmap_remove(&marking->innermost, fields[MARK_THREAD]);
    if (name.left > 0) {
        struct marked *marked = pool_take(&marking->pool, sizeof *marked);
        marked->phase = (struct phase){pool_copy(&marking->pool, name.at, name.left),
                                       marking->stream->rank,
                                       stream_number(stream, NOTE_PID),
                                       fields[MARK_THREAD],
                                       current ? current->phase.depth + 1 : 0,
                                       .start = time};
        memcpy(marked->phase.progress, fields + MARK_PROGRESS, sizeof marked->phase.progress);
        marked->outer = current;
        current = *marking->last_link = marked;
        marking->last_link = &marked->next;
    } else if (current) { /* a forked child may end a phase that its parent began */
        conclude(&current->phase, time, fields + MARK_PROGRESS);
        current->phase.has_ended = true;
        current = current->outer;
    }
    if (current)
        require_memory(idmap_put(&marking->innermost, fields[MARK_THREAD], current));
}

static void read_marks(struct capture *capture, struct marking *marking)
{
    const struct stream *stream = marking->stream->stream;
    struct bytes content = {0};
    for (const struct chunk *chunk = stream->chunks; chunk < stream->chunks + stream->chunk_count;
         chunk++) {
        if (chunk->header.kind != CHUNK_IO_MARKS || !capture_load(capture, chunk, &content))
            continue;
        struct table_reader table;
        uint64_t fields[MARK_WIDTH];
        table_open(&table, cursor_over(content.data, content.size));
        for (struct cursor name; table_next(&table, fields, MARK_WIDTH, &name);)
            take_mark(marking, fields, name);
        if (table.failed)
            capture_note_malformed(capture, chunk);
    }
    bytes_free(&content);
}

void each_phase(struct io_job *job, void (*take)(const struct phase *phase, void *context),
                void *context)
{
    for (size_t i = 0; job->capture && i < job->capture->stream_count; i++) {
        const struct captured_stream *stream = &job->capture->streams[i];
        struct marking marking = {stream, .last_link = &marking.first};
        read_marks(job->capture, &marking);
        uint64_t ending = stream->stream->ending.time;
        for (struct marked *marked = marking.first; marked; marked = marked->next) {
            if (!marked->phase.has_ended)
                conclude(&marked->phase,
                         ending ? ending + (uint64_t)stream->shift
                                : job->end_date - job->start_date,
                         stream->progress);
            take(&marked->phase, context);
        }
        idmap_free(&marking.innermost);
        pool_free(&marking.pool);
    }
}
