#include "storage/read/capture.h"

#include "base/app/alloc.h"
#include "base/range.h"
#include "launch/process/origin.h"
#include "launch/read/rank_set.h"
#include "storage/counters/datasets.h"
#include "storage/counters/heat_map.h"
#include "storage/counters/objects.h"
#include "storage/counters/sums.h"
#include "storage/read/file_facts.h"
#include "storage/read/gaps/left_out.h"
#include "storage/read/journal_reader.h"
#include "storage/read/refold.h"
#include "storage/read/rejoin.h"
#include "storage/record/journal.h"
#include "storage/record/record_id.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

struct reading {
    struct io_job *job;
    struct captured_stream *stream, *root; /* the latter has the shared tallies, if any has */
    struct bytes content;
    struct heat heats[MAX_MODULES]; /* of the current rank */
    struct sums unknown;            /* of the APIs that have no module */
    uint64_t untraced[TRACE_STATES];
    struct rejoining rejoining;
    size_t journals; /* of the stream */
    bool has_marks;
};

static bool expect_name(struct reading *reading, const uint64_t *fields, struct cursor name)
{
    idmap_prefetch(&reading->job->files_by_id, record_id_of(name.at, name.left));
    return name.left > 0 || fields[NAME_IN_ROOT] || fields[NAME_KIND] != NAMES_FILE;
}

static bool take_name(struct reading *reading, const uint64_t *fields, struct cursor name)
{
    if (fields[NAME_KIND] != NAMES_FILE) {
        capture_declare(reading->job, reading->stream, fields, name);
        return true;
    }
    if (name.left == 0) {
        if (reading->root)
            *capture_file_slot(reading->job, reading->stream, fields[NAME_NUMBER]) =
                capture_file(reading->job, reading->root, fields[NAME_IN_ROOT]);
        return true;
    }
    struct job_file *file = io_job_file_with(reading->job, record_id_of(name.at, name.left),
                                             (const char *)name.at, name.left);
    file->block_size = file->block_size ?: (uint32_t)fields[NAME_BLOCK_SIZE];
    file->is_pipe |= fields[NAME_IS_PIPE] != 0;
    file_facts_take_identity(file, reading->stream, fields);
    struct job_file **slot = capture_file_slot(reading->job, reading->stream, fields[NAME_NUMBER]);
    uint32_t stream = 1 + (uint32_t)(reading->stream - reading->job->capture->streams);
    file->is_renumbered |= file->named_by == stream && *slot != file;
    file->named_by = stream;
    *slot = file;
    return true;
}

static bool take_object(struct reading *reading, const uint64_t *fields, struct cursor path)
{
    *capture_file_slot(reading->job, reading->stream, fields[OBJECT_FILE]) =
        objects_add(reading->job, fields, path);
    return true;
}

static bool take_summary(struct reading *reading, struct cursor packed)
{
    uint64_t count = cursor_varint(&packed), traced = cursor_varint(&packed),
             state = cursor_varint(&packed);
    if (packed.failed || traced > count || state >= TRACE_STATES)
        return false;
    reading->job->has_threads |= count > 0 && reading->journals++ > 0;
    reading->job->op_count += count;
    reading->job->traced_count += traced;
    reading->untraced[state] += count - traced;
    return true;
}

static bool take_heat(struct reading *reading, const struct module *module, struct cursor packed)
{
    struct heat heat;
    if (!heat_unpack(&heat, packed))
        return false;
    heat_add(&reading->heats[module->id], &heat, (uint64_t)reading->stream->shift,
             reading->job->end_date - reading->job->start_date);
    return true;
}

static void add_progress(uint64_t progress[PROGRESS_WIDTH], struct sums sums)
{
    progress[PROGRESS_CALLS] += sums.of[SUM_CALLS];
    progress[PROGRESS_TIME] += sums.of[SUM_TIME];
    for (size_t way = 0; way < DIRECTIONS; way++)
        progress[PROGRESS_BYTES + way] += sums.of[SUM_BYTES + way];
}

static struct sums sums_of_packed(struct cursor packed)
{
    return sums_of_tally(&(struct entry){.data = (void *)packed.at, .size = (uint32_t)packed.left});
}

static bool take_unknown(struct reading *reading, struct cursor packed)
{
    struct sums sums = sums_of_packed(packed);
    sums_add(&reading->unknown, &sums);
    return true;
}

static bool take_share(struct reading *reading, struct cursor packed)
{
    struct sums sums = sums_of_packed(packed);
    sums_add(&reading->stream->share, &sums);
    add_progress(reading->stream->progress, sums);
    return !sums.of[SUM_MALFORMED];
}

static bool take_mover(struct reading *reading, uint64_t number, struct cursor row)
{
    struct io_job *job = reading->job;
    const struct module *module = capture_module(reading->stream, cursor_uint(&row, 1));
    uint64_t ways = cursor_uint(&row, 1);
    for (size_t way = 0; module && reading->root && way < DIRECTIONS; way++) {
        uint64_t key = movers_key(capture_file(job, reading->root, number), module, way);
        struct rank_set *ranks = idmap_get(&job->capture->movers, key);
        if (!ranks)
            require_memory(idmap_put(&job->capture->movers, key,
                                     ranks = pool_take(&job->pool, sizeof *ranks)));
        rank_set_add(ranks, range_at((uint64_t)reading->stream->rank, ways >> way & 1));
    }
    return !row.failed;
}

static struct entry *add_tally(struct io_job *job, const struct module *module)
{
    struct entries *entries = &job->entries[module->id];
    entries->are_tallies = true;
    return APPEND(entries->items, entries->count);
}

/* A stream that does not say when it ended lasted at least until its last call. */
static void extend_to_last_call(struct reading *reading, struct cursor packed)
{
    const struct stream *stream = reading->stream->stream;
    struct tally tally;
    if (stream->ending.time || !stream->date || !tally_unpack(&tally, packed))
        return;
    for (size_t kind = 0; kind <= OP_CLOSE; kind++)
        capture_extend(reading->job,
                       stream->date + range_size((struct range){
                                          stream->clock, tally.fields[TALLY_LAST_END + kind]}));
}

static bool take_tally(struct reading *reading, const uint64_t *fields, struct cursor packed)
{
    uint64_t api = fields[TALLY_ROW_API];
    if (api == API_JOURNAL || api == API_SHARE)
        return (api == API_JOURNAL ? take_summary : take_share)(reading, packed);
    if (api == API_MOVER)
        return take_mover(reading, fields[TALLY_ROW_FILE], packed);
    bool is_nested = api & TALLIED_AS_NESTED;
    const struct module *module = capture_module(reading->stream, api_tallied_as(api));
    if (fields[TALLY_ROW_FILE] == HEAT_FILE && is_nested)
        return !module || latencies_add_packed(reading->job->latencies, packed);
    if (fields[TALLY_ROW_FILE] == HEAT_FILE)
        return !module || take_heat(reading, module, packed);
    if (!module)
        return take_unknown(reading, packed);
    struct io_job *job = reading->job;
    struct captured_stream *stream = reading->stream;
    struct job_file *file = capture_file(job, stream, fields[TALLY_ROW_FILE]);
    /* After a kill amid the gathering, a stream may be here both as it was and reduced. */
    if (file->reduced_modules >> module->id & 1 && stream->stream->ending.kind == ENDING_GATHERED)
        return is_nested || module->traits & IS_FORMAT || take_share(reading, packed);
    extend_to_last_call(reading, packed);
    if (file->is_renumbered)
        rejoin_add(&reading->rejoining, file, fields[TALLY_ROW_FILE], api, packed);
    struct entry *entry = add_tally(job, module);
    *entry = (struct entry){file,
                            pool_copy(&job->pool, packed.at, packed.left),
                            stream->shift,
                            (uint32_t)packed.left,
                            (int32_t)stream->rank,
                            (uint32_t)stream->process,
                            is_nested,
                            (uint32_t)(stream - job->capture->streams)};
    if (reading->has_marks && !is_nested && !(module->traits & IS_FORMAT))
        add_progress(stream->progress, sums_of_tally(entry));
    return true;
}

static bool take_shared(struct reading *reading, const uint64_t *fields, struct cursor packed)
{
    struct io_job *job = reading->job;
    const struct module *module =
        capture_module(reading->stream, api_tallied_as(fields[SHARED_API]));
    if (!module)
        return take_unknown(reading, packed);
    struct job_file *file = capture_file(job, reading->stream, fields[SHARED_FILE]);
    struct rank_comparison *ranks = pool_take(&job->pool, sizeof *ranks + packed.left);
    memcpy(ranks, fields + SHARED_RANKS, sizeof *ranks);
    file->reduced_modules |= 1U << module->id;
    *add_tally(job, module) =
        (struct entry){file,
                       memcpy(ranks + 1, packed.at, packed.left),
                       (int64_t)(0 - job->start_date),
                       (uint32_t)packed.left,
                       SHARED_RANK,
                       .is_nested = (fields[SHARED_API] & TALLIED_AS_NESTED) != 0,
                       (uint32_t)(reading->stream - job->capture->streams)};
    return true;
}

static void take_derived(void *context, uint32_t file, uint8_t api, struct cursor packed)
{
    take_tally(context, (const uint64_t[]){[TALLY_ROW_FILE] = file, [TALLY_ROW_API] = api}, packed);
}

static bool take_rows(struct reading *reading, size_t width,
                      bool (*take)(struct reading *, const uint64_t *, struct cursor))
{
    struct table_reader table;
    uint64_t fields[TABLE_MAX_WIDTH];
    bool ok = table_open(&table, cursor_over(reading->content.data, reading->content.size));
    if (ok && table.width > width)
        messages_add(&reading->job->gaps,
                     "some storage tables have more fields: " NEEDS_LATER_WEFT);
    for (struct cursor tail; table_next(&table, fields, width, &tail);)
        ok = take(reading, fields, tail) && ok;
    return ok && !table.failed;
}

static void read_chunks(struct reading *reading, uint16_t kind)
{
    const struct stream *stream = reading->stream->stream;
    struct capture *capture = reading->job->capture;
    for (const struct chunk *chunk = stream->chunks; chunk < stream->chunks + stream->chunk_count;
         chunk++) {
        if (chunk->header.kind != kind || !capture_load(capture, chunk, &reading->content))
            continue;
        bool ok = kind == CHUNK_IO_NAMES ? take_rows(reading, NAME_WIDTH, expect_name) &&
                                               take_rows(reading, NAME_WIDTH, take_name)
                  : kind == CHUNK_IO_SHARED  ? take_rows(reading, SHARED_WIDTH, take_shared)
                  : kind == CHUNK_IO_OBJECTS ? take_rows(reading, OBJECT_WIDTH, take_object)
                                             : take_rows(reading, TALLY_ROW_WIDTH, take_tally);
        if (!ok)
            capture_note_malformed(capture, chunk);
    }
}

/* These come first, since the other ranks refer to them. */
static void read_shared(struct reading *reading)
{
    struct capture *capture = reading->job->capture;
    for (size_t i = 0; !reading->root && i < capture->stream_count && capture->streams[i].rank == 0;
         i++)
        for (size_t k = 0; k < capture->streams[i].stream->chunk_count; k++)
            if (capture->streams[i].stream->chunks[k].header.kind == CHUNK_IO_SHARED)
                reading->root = reading->stream = &capture->streams[i];
    if (!reading->root)
        return;
    read_chunks(reading, CHUNK_IO_NAMES);
    read_chunks(reading, CHUNK_IO_OBJECTS);
    read_chunks(reading, CHUNK_IO_SHARED);
}

static void read_stream(struct reading *reading)
{
    const struct stream *stream = reading->stream->stream;
    size_t trace_chunks = 0, tally_chunks = 0;
    reading->has_marks = false;
    reading->journals = 0;
    for (size_t i = 0; i < stream->chunk_count; i++) {
        uint16_t kind = stream->chunks[i].header.kind;
        trace_chunks += kind == CHUNK_IO_TRACE;
        tally_chunks += kind == CHUNK_IO_TALLIES;
        reading->has_marks |= kind == CHUNK_IO_MARKS;
    }
    read_chunks(reading, CHUNK_IO_NAMES);
    read_chunks(reading, CHUNK_IO_OBJECTS);
    if (!selection_has_rank(reading->job->selection, reading->stream->rank))
        return;
    /* Tallies are written last, so they are what a cut file lacks. */
    if (tally_chunks > 0 || trace_chunks == 0) {
        read_chunks(reading, CHUNK_IO_EARLY_TALLIES);
        read_chunks(reading, CHUNK_IO_TALLIES);
        return;
    }
    struct journal_reader reader = {.stream = reading->stream};
    uint64_t count = refold_trace(reading->job, reading->stream, take_derived, reading);
    reading->job->op_count += count;
    reading->job->traced_count += count;
    if (journal_reader_advance(&reader)) /* past the first thread */
        reading->job->has_threads |= journal_reader_advance(&reader);
    if (!reading->job->capture->has_only_trace)
        messages_add(
            &reading->job->gaps,
            "the counters of %s were lost, and made again from its trace, which does not show "
            "memory alignment",
            stream_name(stream).text);
}

static void end_rank(struct reading *reading)
{
    for (const struct module *module = NULL; (module = module_after(module));) {
        struct heat *heat = &reading->heats[module->id];
        if (heat->used == 0)
            continue;
        char name[64];
        size_t length =
            (size_t)(stpcpy(stpcpy(name, HEAT_MAP_PREFIX), module_trace_name(module)) - name);
        if (!heat_is_blank(heat))
            heat_map_add_packed(
                reading->job,
                io_job_file_with(reading->job, record_id_of(name, length), name, length),
                reading->stream->rank, heat);
        *heat = (struct heat){0};
    }
}

static void state_choices(struct reading *reading)
{
    static const char *const causes[] = {
        [TRACE_ON] = "they are missing",
        [TRACE_OVER_BUDGET] = "the recording had reached its budget",
        [TRACE_UNWRITABLE] = "the recording could not be written",
        [TRACE_SHORT_OF_SPACE] = "the recording was nearing half of the disk's free space",
    };
    struct io_job *job = reading->job;
    if (!job->capture->has_only_trace)
        state_files_left_out(job);
    if (stream_note(job->capture->recording->jobs[job->capture->number].main_stream, NOTE_MPI))
        messages_add(&job->left_out, "the calls that MPI makes to start and to stop");
    if (reading->untraced[TRACE_NOT_WANTED])
        messages_add(&job->left_out, "the trace of operations (--counters-only)");
    for (size_t state = 0; state < COUNT_OF(causes); state++)
        if (causes[state] && reading->untraced[state])
            messages_add(&job->gaps, "%" PRIu64 " of %s are counted but not traced: %s",
                         reading->untraced[state],
                         count_text(job->op_count, "storage operation").text, causes[state]);
}

static void state_unknown(struct io_job *job, const uint64_t sums[SUM_FIELDS])
{
    if (sums[SUM_CALLS])
        messages_add(
            &job->gaps,
            "%s of an unknown API, which read %s and wrote %s, are left out: " NEEDS_LATER_WEFT,
            count_text(sums[SUM_CALLS], "call").text, size_text(sums[SUM_BYTES + OP_READ]).text,
            size_text(sums[SUM_BYTES + OP_WRITE]).text);
}

static void close_capture(struct io_job *job)
{
    for (size_t i = 0; i < job->capture->stream_count; i++) {
        idmap_free(&job->capture->streams[i].file_pages);
        free(job->capture->streams[i].symbols);
        free(job->capture->streams[i].facts);
    }
    size_t position = 0;
    for (struct rank_set *ranks; (ranks = idmap_next(&job->capture->movers, &position));)
        free(ranks->ranges);
    idmap_free(&job->capture->movers);
    for (size_t i = 0; i < job->dataset_count; i++)
        free(job->datasets[i]->accesses);
    free(job->datasets);
    job_sites_free(job->capture->sites);
    stack_set_free(&job->capture->stacks);
    free(job->capture->streams);
    free(job->capture->processes);
    idmap_free(&job->capture->hosts);
    free(job->capture);
}

static void read_streams(struct reading *reading, void (*read)(struct reading *reading))
{
    struct io_job *job = reading->job;
    struct capture *capture = job->capture;
    for (size_t i = 0; i < capture->stream_count; i++) {
        reading->stream = &capture->streams[i];
        read(reading);
        rejoin_end(&reading->rejoining, take_derived, reading);
        if (i + 1 == capture->stream_count || reading->stream[1].rank != reading->stream->rank)
            end_rank(reading);
    }
    for (size_t id = 0; id < MAX_MODULES; id++)
        if (job->entries[id].are_tallies)
            io_job_group_by_file(job, &job->entries[id]);
}

static void recount_stream(struct reading *reading)
{
    reading->stream->share = (struct sums){0};
    refold_trace(reading->job, reading->stream, take_derived, reading);
}

void capture_recount(struct io_job *job)
{
    for (size_t id = 0; id < MAX_MODULES; id++)
        job->entries[id].count = id == MODULE_LUSTRE ? job->entries[id].count : 0;
    for (size_t i = 0; i < job->file_count; i++)
        job->files[i]->reduced_modules = 0;
    *job->latencies = (struct latencies){0};
    job->is_recounted = job->lacks_alignment = true;
    struct reading *reading = xcalloc(1, sizeof *reading);
    reading->job = job;
    read_streams(reading, recount_stream);
    free(reading);
}

void capture_read(struct io_job *job, struct recording *recording, size_t number,
                  const struct selection *selection)
{
    struct capture *capture = xcalloc(1, sizeof *capture);
    *capture = (struct capture){recording, .number = number};
    *job = (struct io_job){.command = "",
                           .has_thread_ids = true,
                           .damage = &recording->damage,
                           .selection = selection,
                           .each_transfer = capture_each_transfer,
                           .each_op = capture_each_op,
                           .close = close_capture,
                           .input = capture,
                           .capture = capture};
    job->latencies = pool_take(&job->pool, sizeof *job->latencies);
    capture_gather_streams(job);

    struct reading *reading = xcalloc(1, sizeof *reading);
    reading->job = job;
    read_shared(reading);
    read_streams(reading, read_stream);
    capture_read_layouts(job);
    capture_read_datasets(job);
    if (job->traced_count + reading->untraced[TRACE_NOT_WANTED] < job->op_count)
        job->incomplete |= 1 << MODULE_DXT_POSIX;
    objects_complete_paths(job);
    state_choices(reading);
    state_unknown(job, reading->unknown.of);
    file_facts_resolve(job);
    bytes_free(&reading->content);
    free(reading);
}
