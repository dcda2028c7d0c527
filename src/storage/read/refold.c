#include "storage/read/refold.h"

#include "base/app/alloc.h"
#include "storage/read/journal_reader.h"
#include "storage/record/journal.h"

#include <stdlib.h>

struct refolding {
    struct journal journal;
    struct drain drain;
    struct decoding decoding;
    struct idmap rows; /* of the current lane, by file and API */
};

static void fold_ring(struct refolding *work, size_t count)
{
    drain_begin(&work->drain, &work->journal, count);
    for (size_t i = 0; i < work->drain.group_count; i++) {
        const struct group *group = &work->drain.groups[i];
        uint64_t key = row_key(group->file, group->api);
        struct heap_row *row = idmap_get(&work->rows, key);
        size_t size = drain_fold(&work->drain, group, row, true);
        row = xrealloc(row, 1, sizeof *row + size);
        row->file = group->file;
        row->api = group->api;
        row->size = (uint16_t)(sizeof *row + size);
        memcpy(row->packed, work->drain.packed, size);
        require_memory(idmap_put(&work->rows, key, row));
    }
}

uint64_t refold_trace(struct io_job *job, struct captured_stream *stream,
                      void (*take)(void *context, uint32_t file, uint8_t api, struct cursor packed),
                      void *context)
{
    if (job->is_narrowed && stream->chosen.count == 0)
        return 0;
    struct refolding *work = xcalloc(1, sizeof *work);
    struct op *ops = work->journal.ops;
    uint64_t total = 0;
    work->journal.origin = 0 - (uint64_t)stream->shift;
    for (struct journal_reader reader = {.stream = stream}; journal_reader_advance(&reader);) {
        for (size_t count; (count = journal_reader_read(&reader, job, &work->decoding, ops));) {
            for (struct op *op = ops; op < ops + count; op++) {
                uint32_t block = capture_file(job, stream, op->file)->block_size;
                op->flags |=
                    op->api == API_POSIX && block && op->offset % block ? OP_IS_OFF_BLOCK : 0;
            }
            fold_ring(work, count);
            total += count;
        }
        size_t position = 0;
        for (struct heap_row *row; (row = idmap_next(&work->rows, &position)); free(row))
            take(context, row->file, row->api, cursor_over(row->packed, row->size - sizeof *row));
        idmap_free(&work->rows);
    }
    bytes_free(&work->decoding.content);
    free(work);
    return total;
}
