#include "fabric/trace/live_trace.h"

#include "base/app/files/overwrite.h"
#include "base/os/rawio.h"
#include "launch/process/naming.h"
#include "launch/process/origin.h"
#include "launch/process/output_name.h"
#include "store/format/hash.h"
#include "store/write/notes.h"

#include <sys/mman.h>

static bool write_chunk(void *context, uint16_t kind, const uint8_t *content, size_t plain_size,
                        size_t size, struct error *error)
{
    struct live_trace *trace = context;
    return spool_append_content(&trace->spool, trace->lane,
                                (struct chunk_header){.kind = kind, .plain_size = plain_size},
                                cursor_over(content, size), trace->room, error);
}

static bool make_empty(struct destination *destination, const char *path, struct error *error)
{
    char pattern[2 * PATH_MAX];
    output_name_escape(path, pattern, sizeof pattern);
    if (!overwrite_check(strcmp(path, "-") == 0 ? "./-" : path, FILE_RECORDING, error) ||
        !destination_init(destination, pattern, "", 0, error))
        return false;
    int fd = destination_open(destination, destination->path, O_WRONLY | O_CREAT | O_TRUNC);
    return (fd >= 0 && raw_close(fd)) || fail_errno(error, "cannot write %s", path);
}

bool live_trace_open(struct live_trace *trace, const char *path, struct error *error)
{
    struct destination destination;
    struct spool *spool = &trace->spool;
    *trace = (struct live_trace){.room = raw_map(-1, 0, spool_workspace_size()),
                                 .sink = {write_chunk, trace}};
    return (trace->room || fail(error, "out of memory")) && make_empty(&destination, path, error) &&
           spool_create(spool, NULL, &destination, random_id(), error) &&
           notes_begin(spool, error) &&
           note_origin(spool, ROLE_TRACE, (char *[]){program_invocation_name, NULL}, moment_now(),
                       error) &&
           spool_drain(spool, spool->lanes[0], error) &&
           (trace->lane = spool_add_lane(spool, CHUNK_FABRIC_BLOCK, 0, 1, error));
}

bool live_trace_close(struct live_trace *trace, struct error *error)
{
    if (trace->lane)
        trace->spool.header->ending = (struct ending){ENDING_EXIT, .time = clock_now()};
    bool is_whole = !trace->lane || spool_finish(&trace->spool, NULL, error);
    spool_release(&trace->spool);
    if (trace->room)
        munmap(trace->room, spool_workspace_size());
    return is_whole;
}
