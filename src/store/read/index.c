#include "store/read/index.h"

#include "base/app/alloc.h"
#include "store/format/note_keys.h"
#include "store/read/copy_choice.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>

struct opening {
    struct recording *recording;
    const struct idmap *strangers; /* the streams to leave out */
    struct file_damage {
        struct damage damage;
        size_t file;
    } * damages;
    size_t damage_count;
};

static void keep_chunk(void *context, const struct chunk_header *header, uint64_t offset)
{
    const struct opening *opening = context;
    struct recording *recording = opening->recording;
    if (!idmap_get(opening->strangers, header->stream))
        *APPEND(recording->chunks, recording->chunk_count) =
            (struct chunk){*header, offset, recording->open_file};
}

static void keep_damage(void *context, const struct damage *damage)
{
    struct opening *opening = context;
    *APPEND(opening->damages, opening->damage_count) =
        (struct file_damage){*damage, opening->recording->open_file};
}

static bool scan_path(struct opening *opening, size_t file, enum scan_depth depth,
                      struct error *error)
{
    struct recording *recording = opening->recording;
    const char *path = recording->paths[file];
    int fd = recording_descriptor(recording, file);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fail_errno(error, "%s", path);
    if (!S_ISREG(status.st_mode))
        return fail(error, "%s: not a regular file", path);
    if (status.st_size == 0)
        return fail(error, "%s: the file is empty", path);
    recording->size += (uint64_t)status.st_size;

    size_t chunks_before = recording->chunk_count, damages_before = opening->damage_count;
    struct scan_observer observer = {keep_chunk, keep_damage, opening};
    if (!scan_file(fd, (uint64_t)status.st_size, depth, &observer, error))
        return fail_in(error, "%s", path);
    if (recording->chunk_count == chunks_before && opening->damage_count == damages_before + 1 &&
        opening->damages[damages_before].damage.kind == DAMAGE_NO_CHUNK)
        return fail(
            error,
            "%s: not a weft recording, a Darshan log, an XRT capture, a LOOM trace or a waveform",
            path);
    return true;
}

static int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_chunks(const void *left, const void *right)
{
    const struct chunk_header *a = &((const struct chunk *)left)->header;
    const struct chunk_header *b = &((const struct chunk *)right)->header;
    return a->stream != b->stream ? compare_u64(a->stream, b->stream)
           : a->lane != b->lane   ? compare_u64(a->lane, b->lane)
                                  : compare_u64(a->sequence, b->sequence);
}

/* Of several with one number the first counts: a copy if that is in use, and else the one in the
 * main file, which a gathering may have rewritten. */
static int compare_with_repeats(const void *left, const void *right)
{
    const struct chunk *a = left, *b = right;
    return compare_chunks(a, b)
               ?: compare_u64(b->header.kind & CHUNK_IS_COPY, a->header.kind & CHUNK_IS_COPY)
               ?: compare_u64(a->file, b->file)
               ?: compare_u64(a->offset, b->offset);
}

static void sort_and_drop_duplicates(struct recording *recording)
{
    if (recording->chunk_count == 0)
        return;
    struct chunk *chunks = recording->chunks;
    qsort(chunks, recording->chunk_count, sizeof *chunks, compare_with_repeats);
    choose_among_copies(recording);
    size_t kept = 0;
    for (size_t i = 0; i < recording->chunk_count; i++)
        if (kept == 0 || compare_chunks(&chunks[kept - 1], &chunks[i]) != 0)
            chunks[kept++] = chunks[i];
    recording->chunk_count = kept;
}

static bool has_chunk(const struct recording *recording, struct chunk_header header)
{
    return recording->chunk_count > 0 &&
           bsearch(&(struct chunk){.header = header}, recording->chunks, recording->chunk_count,
                   sizeof *recording->chunks, compare_chunks);
}

/* A kill or a full disk tears an append. The spool later supplies the whole chunk, or the writer
 * goes on without it; where one is wanting, its stream shows that. */
static bool is_mended_tear(const struct recording *recording, const struct damage *damage)
{
    struct chunk_header end = {.stream = damage->header.stream, .lane = END_LANE};
    return damage->kind == DAMAGE_CUT && !damage->ends_file &&
           (!damage->header.stream || has_chunk(recording, damage->header) ||
            has_chunk(recording, end));
}

static void report_damage(struct recording *recording, const struct file_damage *found)
{
    static const char *const causes[] = {
        [DAMAGE_NO_CHUNK] = "are damaged: they belong to no chunk",
        [DAMAGE_ALTERED] = "are damaged: the chunk there fails its checksum",
        [DAMAGE_CUT] = "are a chunk that was cut short",
    };
    const struct damage *damage = &found->damage;
    if (!is_mended_tear(recording, damage))
        messages_add(&recording->damage, "%s: bytes %" PRIu64 " to %" PRIu64 " %s",
                     recording->paths[found->file], damage->bytes.start, damage->bytes.end - 1,
                     causes[damage->kind]);
}

static void report_unfinished_survivors(struct recording *recording, const struct stream *job)
{
    for (size_t i = 0; i < job->note_count; i++) {
        struct chunk_header first = {0};
        if (strcmp(job->notes[i].key, NOTE_OUTLIVED_BY) == 0 &&
            parse_count(job->notes[i].text, &first.stream) && !has_chunk(recording, first))
            messages_add(&recording->damage,
                         "%s: a process outlived `weft record` and is missing: it is still "
                         "running, or it waits for `weft recover`",
                         recording->paths[job->chunks[0].file]);
    }
}

static int compare_places(const void *left, const void *right)
{
    const struct chunk *a = (*(struct stream *const *)left)->chunks,
                       *b = (*(struct stream *const *)right)->chunks;
    return a->file != b->file ? compare_u64(a->file, b->file) : compare_u64(a->offset, b->offset);
}

static void gather_streams(struct recording *recording)
{
    for (size_t first = 0, end = 0; first < recording->chunk_count; first = end) {
        uint64_t id = recording->chunks[first].header.stream;
        while (end < recording->chunk_count && recording->chunks[end].header.stream == id)
            end++;
        struct stream *stream = APPEND(recording->streams, recording->stream_count);
        stream->id = id;
        stream->chunks = &recording->chunks[first];
        stream->chunk_count = end - first;
    }
    /* They are read in the order of the file, which keeps what belongs together close. */
    struct stream **order = xcalloc(recording->stream_count, sizeof(struct stream *));
    for (size_t i = 0; i < recording->stream_count; i++)
        order[i] = &recording->streams[i];
    qsort(order, recording->stream_count, sizeof(struct stream *), compare_places);
    for (size_t i = 0; i < recording->stream_count; i++) {
        stream_read(order[i], recording);
        report_unfinished_survivors(recording, order[i]);
    }
    free(order);
}

bool recording_index(struct recording *recording, char *const paths[],
                     const struct idmap *strangers, enum scan_depth depth, struct error *error)
{
    *recording = (struct recording){.open_fd = -1};
    struct opening opening = {.recording = recording, .strangers = strangers};
    bool ok = true;
    for (; *paths; paths++)
        *APPEND(recording->paths, recording->path_count) = xstrdup(*paths);
    for (size_t file = 0; ok && file < recording->path_count; file++)
        ok = scan_path(&opening, file, depth, error);
    if (ok) {
        sort_and_drop_duplicates(recording);
        for (size_t i = 0; i < opening.damage_count; i++)
            report_damage(recording, &opening.damages[i]);
        gather_streams(recording);
    }
    free(opening.damages);
    return ok;
}
