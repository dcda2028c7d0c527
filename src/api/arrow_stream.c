/* A table pushes its rows, and Arrow's consumer pulls batches. So the table is read by a thread of
 * its own, which runs only while the consumer waits for it, on the consumer's turn. */
#include "api/arrow_batch.h"
#include "api/query.h"
#include "api/turn.h"
#include "base/app/alloc.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

struct table_stream {
    struct query query;
    struct batch batch;
    weft_flaw_function *take_flaw;
    void *context;

    pthread_t reader;
    sem_t may_read, has_paused;
    enum {
        UNREAD,
        READING,
        READ,
        ENDED, /* the consumer knows */
    } state;
    bool is_unwanted, has_failed;
    struct error error;
    void *out; /* of the consumer's current call */
};

static void hand_over(sem_t *other, sem_t *own)
{
    sem_post(other);
    while (sem_wait(own) != 0)
        continue;
}

static bool take_changes(const struct cell cells[], uint32_t changes, void *context)
{
    struct table_stream *stream = context;
    if (!batch_add(&stream->batch, cells, changes))
        hand_over(&stream->has_paused, &stream->may_read);
    return !stream->is_unwanted;
}

static bool run_query(void *context, struct error *error)
{
    struct table_stream *stream = context;
    bool is_whole = query_run(
        &stream->query, (struct row_sink){.context = stream, .take_changes = take_changes}, error);
    if (stream->batch.has_lost_numbers)
        messages_add(&stream->query.flaws[FLAW_GAP],
                     "some numbers are 2^63 or more, and so are null; `weft dump` shows them");
    return is_whole;
}

static void *read_rows(void *context)
{
    struct table_stream *stream = context;
    while (sem_wait(&stream->may_read) != 0)
        continue;
    stream->has_failed = !run_guarded(run_query, stream, &stream->error);
    stream->state = READ;
    sem_post(&stream->has_paused);
    return NULL;
}

/* Signals stay with the program's own threads. */
static bool start_reader(struct table_stream *stream, struct error *error)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&stream->reader, NULL, read_rows, stream);
    stream->state = errno ? ENDED : READING;
    if (errno)
        error_set_errno(error, "cannot start a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return stream->state == READING;
}

static void let_read(struct table_stream *stream)
{
    hand_over(&stream->may_read, &stream->has_paused);
    if (stream->state == READ)
        pthread_join(stream->reader, NULL);
}

static bool read_batch(void *context, struct error *error)
{
    struct table_stream *stream = context;
    if (stream->state == UNREAD && !start_reader(stream, error))
        return false;
    if (stream->state == READING)
        let_read(stream);
    if (!stream->has_failed && stream->batch.row_count > 0)
        batch_export(&stream->batch, stream->out);
    return !stream->has_failed;
}

static bool tell_flaws(struct table_stream *stream)
{
    for (enum weft_flaw kind = WEFT_DAMAGE; stream->take_flaw && kind <= WEFT_LEFT_OUT; kind++) {
        const struct messages *flaws = &stream->query.flaws[kind];
        for (size_t i = 0; i < messages_shown(flaws); i++)
            if (stream->take_flaw(kind, messages_at(flaws, i), stream->context) != 0)
                return fail(&stream->error, "%s", messages_at(flaws, i));
    }
    return true;
}

static int get_next(struct ArrowArrayStream *self, struct ArrowArray *out)
{
    struct table_stream *stream = self->private_data;
    *out = (struct ArrowArray){0};
    stream->out = out;
    if (!stream->has_failed && !run_in_turn(read_batch, stream, &stream->error))
        stream->has_failed = true;
    if (!stream->has_failed && !out->release && stream->state == READ) {
        stream->state = ENDED;
        stream->has_failed = !tell_flaws(stream);
    }
    return stream->has_failed ? EIO : 0;
}

static bool export_schema(void *context, struct error *error)
{
    (void)error;
    struct table_stream *stream = context;
    schema_export(stream->query.columns, stream->query.column_count, stream->out);
    return true;
}

static int get_schema(struct ArrowArrayStream *self, struct ArrowSchema *out)
{
    struct table_stream *stream = self->private_data;
    stream->out = out;
    return run_guarded(export_schema, stream, &stream->error) ? 0 : ENOMEM;
}

static const char *get_last_error(struct ArrowArrayStream *self)
{
    return ((struct table_stream *)self->private_data)->error.text;
}

static void free_stream(struct table_stream *stream)
{
    turn_take();
    stream->is_unwanted = true;
    while (stream->state == READING)
        let_read(stream);
    query_end(&stream->query);
    turn_give();
    batch_free(&stream->batch);
    free(stream);
}

static void release(struct ArrowArrayStream *self)
{
    free_stream(self->private_data);
    self->release = NULL;
}

struct request {
    struct weft_input *input;
    const char *table, *const *options;
    struct table_stream *stream;
};

static bool begin_stream(void *context, struct error *error)
{
    struct request *request = context;
    struct table_stream *stream = request->stream = xcalloc(1, sizeof *stream);
    sem_init(&stream->may_read, 0, 0);
    sem_init(&stream->has_paused, 0, 0);
    if (!query_begin(&stream->query, request->input, request->table, request->options, error))
        return false;
    stream->batch.columns = stream->query.columns;
    stream->batch.column_count = stream->query.column_count;
    return true;
}

int weft_stream(struct weft_input *input, const char *table, const char *const options[],
                weft_flaw_function *take_flaw, void *context, struct ArrowArrayStream *out,
                struct weft_error *error)
{
    struct request request = {input, table, .options = options};
    if (!perform(begin_stream, &request, error)) {
        if (request.stream)
            free_stream(request.stream);
        return -1;
    }
    request.stream->take_flaw = take_flaw;
    request.stream->context = context;
    *out = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, request.stream};
    return 0;
}
