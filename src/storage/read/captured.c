#include "storage/read/captured.h"

#include "base/app/alloc.h"
#include "storage/counters/declaration.h"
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

const struct module *capture_module(const struct captured_stream *stream, uint64_t api)
{
    if (api < FIXED_APIS)
        return module_of_fixed_api(api);
    return api < MAX_APIS && stream->declared ? stream->declared[api] : NULL;
}

const char *capture_symbol(const struct captured_stream *stream, uint64_t number)
{
    return number - 1 < stream->symbol_count ? stream->symbols[number - 1] : NULL;
}

const struct stack *capture_stack(struct io_job *job, const struct captured_stream *stream,
                                  uint64_t number)
{
    struct capture *capture = job->capture;
    if (number && !capture->stacks.recording) {
        capture->stacks.recording = capture->recording;
        for (size_t i = 0; i < capture->stream_count; i++)
            stack_set_add(&capture->stacks, capture->streams[i].stream);
        stack_set_name(&capture->stacks, NAMING_LATER);
    }
    return stack_set_find(&capture->stacks, stream->stream, number);
}

static void declare_api(struct io_job *job, struct captured_stream *stream, uint64_t api,
                        struct cursor description)
{
    if (api < FIXED_APIS || api >= MAX_APIS)
        return;
    if (!stream->declared)
        stream->declared = pool_take(&job->pool, MAX_APIS * sizeof(struct module *));
    const struct module *module = stream->declared[api] = module_of_description(api, description);
    for (size_t i = 0; module && i < module->count; i++)
        if (module->counters[i].rule == RULE_UNKNOWN)
            messages_add(&job->gaps, "the counter %s is -1: " NEEDS_LATER_WEFT,
                         module->counters[i].name);
}

void capture_declare(struct io_job *job, struct captured_stream *stream, const uint64_t fields[],
                     struct cursor tail)
{
    uint64_t number = fields[NAME_NUMBER];
    if (fields[NAME_KIND] == NAMES_API) {
        declare_api(job, stream, number, tail);
    } else if (fields[NAME_KIND] >= NAME_KINDS) {
        messages_add(&job->gaps, "names of kind %" PRIu64 " are not shown: " NEEDS_LATER_WEFT,
                     fields[NAME_KIND]);
    } else if (fields[NAME_KIND] == NAMES_RENAME || fields[NAME_KIND] == NAMES_HINT) {
        struct file_fact *fact = APPEND(stream->facts, stream->fact_count);
        memcpy(fact->fields, fields, sizeof fact->fields);
        fact->tail = cursor_over(pool_copy(&job->pool, tail.at, tail.left), tail.left);
    } else if (number > 0 && number <= UINT16_MAX) {
        while (stream->symbol_count < number)
            *APPEND(stream->symbols, stream->symbol_count) = NULL;
        stream->symbols[number - 1] = pool_copy(&job->pool, tail.at, tail.left);
    }
}
