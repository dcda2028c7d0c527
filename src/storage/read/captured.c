#include "storage/read/captured.h"

#include "base/app/alloc.h"
#include "storage/record/record_id.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

bool capture_load(struct capture *capture, const struct chunk *chunk, struct bytes *content)
{
    struct error error;
    bool is_loaded = recording_load(capture->recording, chunk, content, &error);
    if (!is_loaded)
        messages_add(&capture->recording->damage, "%s", error.text);
    return is_loaded;
}

void capture_note_malformed(struct capture *capture, const struct chunk *chunk)
{
    messages_add(&capture->recording->damage, "%s: the chunk at byte %" PRIu64 " is malformed",
                 capture->recording->paths[chunk->file], chunk->offset);
}

/* Numbers come in runs, so they are kept by the page. */
struct job_file **capture_file_slot(struct io_job *job, struct captured_stream *stream,
                                    uint64_t number)
{
    struct job_file **page = number < FILES_IN_PAGE
                                 ? stream->first_files
                                 : idmap_get(&stream->file_pages, number / FILES_IN_PAGE);
    if (!page) {
        page = pool_take(&job->pool, FILES_IN_PAGE * sizeof(struct job_file *));
        require_memory(idmap_put(&stream->file_pages, number / FILES_IN_PAGE, page));
    }
    return &page[number % FILES_IN_PAGE];
}

struct job_file *capture_file(struct io_job *job, struct captured_stream *stream, uint64_t number)
{
    struct job_file **slot = capture_file_slot(job, stream, number);
    if (*slot)
        return *slot;
    char name[160];
    size_t length = (size_t)snprintf(name, sizeof name, "<lost name %" PRIu64 " of %s>", number,
                                     stream_name(stream->stream).text);
    return *slot = io_job_file_with(job, record_id_of(name, length), name, length);
}
