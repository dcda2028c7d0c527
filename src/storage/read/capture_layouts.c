/* The Lustre layouts in a recording, as Darshan's records have them. */
#include "base/app/alloc.h"
#include "storage/read/capture.h"
#include "storage/record/lustre_attribute.h"
#include "store/format/table.h"

/* A file's layout only grows, so a rank's last one counts. */
static void take_layout(struct io_job *job, struct job_file *file, int64_t rank,
                        const struct bytes *record, struct idmap *positions)
{
    struct entries *entries = &job->entries[MODULE_LUSTRE];
    rank = file->reduced_modules >> MODULE_POSIX & 1 ? SHARED_RANK : rank;
    uint64_t key = (uint64_t)file->position << 32 | (uint32_t)rank;
    uintptr_t earlier = (uintptr_t)idmap_get(positions, key);
    const struct entry *entry =
        io_job_add_record(job, MODULE_LUSTRE, file, rank, (void *)record->data,
                          record->size / sizeof(union counter_value));
    if (earlier)
        entries->items[earlier - 1] = *entry, entries->count--;
    else
        require_memory(idmap_put(positions, key, (void *)entries->count));
}

void capture_read_layouts(struct io_job *job)
{
    struct capture *capture = job->capture;
    struct bytes content = {0}, record = {0};
    struct idmap positions = {0};
    for (struct captured_stream *stream = capture->streams;
         stream < capture->streams + capture->stream_count; stream++) {
        for (size_t i = 0; i < stream->stream->chunk_count; i++) {
            const struct chunk *chunk = &stream->stream->chunks[i];
            if (chunk->header.kind != CHUNK_IO_LAYOUTS || !capture_load(capture, chunk, &content))
                continue;
            struct table_reader table;
            uint64_t number;
            table_open(&table, cursor_over(content.data, content.size));
            for (struct cursor attribute; table_next(&table, &number, 1, &attribute);)
                if (lustre_attribute_read(attribute, &record))
                    take_layout(job, capture_file(job, stream, number), stream->rank, &record,
                                &positions);
                else
                    messages_add(&job->gaps,
                                 "some Lustre layouts are of a form that weft cannot read");
            if (table.failed)
                capture_note_malformed(capture, chunk);
        }
    }
    idmap_free(&positions);
    bytes_free(&content);
    bytes_free(&record);
}
