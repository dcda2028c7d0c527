#include "store/recording.h"

#include "base/alloc.h"
#include "store/copy_choice.h"
#include "store/grouping.h"
#include "store/hash.h"
#include "store/notes.h"
#include "store/side_files.h"
#include "store/stream.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

struct opening {
    struct recording *recording;
    const struct idmap *strangers; /* the streams to leave out */
    struct file_damage {
        struct damage damage;
        size_t file;
    } * damages;
    size_t damage_count;
};

/* One file is open at a time, however many the set has. */
static int descriptor_of(struct recording *recording, size_t file)
{
    if (recording->open_fd >= 0 && recording->open_file == file)
        return recording->open_fd;
    if (recording->open_fd >= 0)
        close(recording->open_fd);
    recording->open_file = file;
    recording->window.held.size = 0;
    recording->open_fd = open(recording->paths[file], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return recording->open_fd;
}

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
    int fd = descriptor_of(recording, file);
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

static bool open_files(struct recording *recording, const struct file_list *files,
                       enum scan_depth depth, struct error *error)
{
    *recording = (struct recording){.open_fd = -1};
    struct opening opening = {.recording = recording, .strangers = &files->strangers};
    bool ok = true;
    for (char **paths = files->paths; *paths; paths++)
        *APPEND(recording->paths, recording->path_count) = xstrdup(*paths);
    for (size_t file = 0; ok && file < recording->path_count; file++)
        ok = scan_path(&opening, file, depth, error);
    if (ok) {
        sort_and_drop_duplicates(recording);
        for (size_t i = 0; i < opening.damage_count; i++)
            report_damage(recording, &opening.damages[i]);
        gather_streams(recording);
        group_streams(recording);
    }
    free(opening.damages);
    return ok;
}

bool recording_open(struct recording *recording, char *const paths[], enum scan_depth depth,
                    struct error *error)
{
    struct file_list files;
    struct messages left_out = {0};
    side_files_list(&files, paths);
    bool ok = open_files(recording, &files, depth, error);
    if (ok && side_files_drop_strangers(&files, recording, &left_out)) {
        recording_close(recording);
        ok = open_files(recording, &files, depth, error);
    }
    recording->left_out = left_out;
    file_list_free(&files);
    return ok;
}

void recording_close(struct recording *recording)
{
    for (size_t i = 0; i < recording->stream_count; i++)
        stream_free(&recording->streams[i]);
    for (size_t i = 0; i < recording->path_count; i++)
        free(recording->paths[i]);
    if (recording->open_fd >= 0)
        close(recording->open_fd);
    free(recording->streams);
    free(recording->processes);
    free(recording->jobs);
    messages_free(&recording->left_out);
    free(recording->paths);
    free(recording->chunks);
    messages_free(&recording->damage);
    bytes_free(&recording->window.held);
    pool_free(&recording->texts);
}

static const uint8_t *read_payload(struct recording *recording, const struct chunk *chunk,
                                   size_t size)
{
    int fd = descriptor_of(recording, chunk->file);
    return read_ahead(&recording->window, fd, chunk->offset + CHUNK_HEADER_SIZE, size);
}

bool recording_load_plain(struct recording *recording, const struct chunk *chunk,
                          struct bytes *plain)
{
    const uint8_t *payload = read_payload(recording, chunk, chunk->header.plain_size);
    plain->size = 0;
    bytes_append(plain, payload, payload ? chunk->header.plain_size : 0);
    require_memory(!plain->failed);
    return payload;
}

bool recording_load(struct recording *recording, const struct chunk *chunk, struct bytes *content,
                    struct error *error)
{
    const struct chunk_header *header = &chunk->header;
    const char *path = recording->paths[chunk->file];
    const uint8_t *payload = read_payload(recording, chunk, chunk_payload_size(header));
    if (!payload)
        return fail_errno(error, "%s: cannot read the chunk at byte %" PRIu64, path, chunk->offset);
    content->size = 0;
    require_memory(bytes_extend(content, (size_t)header->plain_size + header->body_size));
    return (checksum_of(payload, chunk_payload_size(header)) == header->payload_checksum &&
            chunk_unpack(header, payload, content->data)) ||
           fail(error, "%s: the chunk at byte %" PRIu64 " is damaged", path, chunk->offset);
}

bool recording_load_whole(struct recording *recording, const struct chunk *chunk,
                          struct bytes *whole, struct error *error)
{
    whole->size = 0;
    require_memory(bytes_extend(whole, chunk_size(&chunk->header)));
    return read_exactly(descriptor_of(recording, chunk->file), whole->data, whole->size,
                        chunk->offset) ||
           fail_errno(error, "%s: cannot read the chunk at byte %" PRIu64,
                      recording->paths[chunk->file], chunk->offset);
}
