#include "tracer/stream.h"

#include "base/app/alloc.h"
#include "base/app/pool.h"
#include "base/containers/idmap.h"
#include "base/text/text.h"
#include "launch/process/origin.h"
#include "launch/process/rank_leader.h"
#include "launch/process/site.h"
#include "launch/process/spool_folder.h"
#include "launch/process/variables.h"
#include "storage/record/heap.h"
#include "store/format/hash.h"
#include "store/write/notes.h"
#include "store/write/spool_copy.h"

#include <stdlib.h>

enum {
    NAMES_LANE_SIZE = 64 << 10,
    MOST_NUMBERED = 16384, /* files, past which those that are closed are forgotten */
};

/* With a file's number. */
#define IS_DESCRIBED (1ULL << 32)

struct writing {
    struct heap heap;
    struct spool spool;
    struct lane *names;
    struct idmap numbers; /* of files, by id */
    struct idmap symbols; /* by the address of a function's name, or by mount */
    uint32_t latest_number;
    struct pool pool;
};

static struct {
    struct destination destination;
    struct launch launch;
    uint64_t job_start, budget;
    bool counts_only;
    uint8_t *scratch;
    struct drain drain;
} common;

void streams_prepare(const struct destination *destination)
{
    common.destination = *destination;
    launch_read(&common.launch);
    common.job_start = clock_now();
    parse_size(site_value(VARIABLE_BUDGET), &common.budget);
    parse_flag(site_value(VARIABLE_COUNTERS_ONLY), &common.counts_only);
    common.scratch = xcalloc(1, spool_scratch_size());
}

static struct lane *add_lane(struct heap *heap, uint16_t kind, uint8_t width, uint32_t size,
                             struct error *error)
{
    struct lane *lane = spool_add_lane(heap->spool, kind, width, size, error);
    if (lane)
        lane->is_private = true;
    return lane;
}

static void *take_memory(struct heap *heap, size_t size)
{
    return pool_take(&((struct writing *)heap)->pool, size);
}

static void keep_live_files(struct heap *heap)
{
    size_t position = 0;
    for (void *number; (number = idmap_next(&((struct writing *)heap)->numbers, &position));)
        heap_keep_file(heap, (uint32_t)(uintptr_t)number);
}

static const struct heap_services services = {add_lane, take_memory, keep_live_files};

static bool introduce(const struct traced_stream *stream, struct spool *spool, struct error *error)
{
    char **words = NULL;
    size_t count = 0;
    for (struct cursor rest = cursor_over(stream->command->data, stream->command->size); rest.left;)
        *APPEND(words, count) = (char *)cursor_text(&rest);
    APPEND(words, count);
    const char *exclude = site_value(VARIABLE_EXCLUDE);
    bool ok = note_origin_of(spool, stream->pid, stream->parent, ROLE_PROCESS, words, stream->birth,
                             error) &&
              note_number(spool, NOTE_JOB, common.destination.owner, error) &&
              note_number(spool, NOTE_TRACED, 1, error) &&
              (!*exclude || note_text(spool, NOTE_EXCLUDE, exclude, error)) &&
              (!common.destination.place.launch ||
               (note_rank(spool, &common.launch, error) &&
                (common.launch.rank > 0 || note_mounts(spool, error))));
    free(words);
    return ok;
}

static bool add_lanes(struct writing *writing, struct error *error)
{
    struct spool *spool = &writing->spool;
    struct lane *lane;
    if (!(writing->names =
              spool_add_lane(spool, CHUNK_IO_NAMES, NAME_WIDTH, NAMES_LANE_SIZE, error)) ||
        !spool_add_lane(spool, CHUNK_IO_TALLIES, 0, 1, error) ||
        !(lane = spool_add_lane(spool, CHUNK_IO_TRACE, 0, JOURNAL_LANE_SIZE, error)))
        return false;
    struct journal *journal = journal_in(lane);
    journal->ring_size = JOURNAL_OPS;
    journal->origin = common.job_start;
    journal->budget = common.budget;
    journal->trace_state = common.counts_only ? TRACE_NOT_WANTED : TRACE_ON;
    heap_begin(&writing->heap, &services, spool, lane);
    return true;
}

static bool give_up(struct traced_stream *stream, const struct error *cause)
{
    struct spool_header *header = stream->writing->spool.header;
    stream->has_failed = true;
    if (header)
        snprintf(header->ending.failure, sizeof header->ending.failure, "%.*s",
                 (int)sizeof header->ending.failure - 1, cause->text);
    return false;
}

/* With no spool, all that is recorded is that fact. */
static bool begin(struct traced_stream *stream)
{
    if (stream->writing)
        return !stream->has_failed;
    struct error error, ignored;
    struct spool *spool = &(stream->writing = xcalloc(1, sizeof *stream->writing))->spool;
    if (!spool_begin(spool, &common.destination, random_id(), journal_flush, &error)) {
        if (spool_create(spool, NULL, &common.destination, random_id(), &ignored) &&
            notes_begin(spool, &ignored))
            introduce(stream, spool, &ignored);
        return give_up(stream, &error);
    }
    spool->header->pid = stream->pid;
    spool->header->minds_space = !common.budget;
    spool->scratch = common.scratch;
    return (introduce(stream, spool, &error) && add_lanes(stream->writing, &error)) ||
           give_up(stream, &error);
}

static void add_name(struct traced_stream *stream, const uint64_t fields[NAME_WIDTH],
                     const char *text)
{
    struct error error;
    struct writing *writing = stream->writing;
    size_t length = strlen(text);
    struct staged_row *row =
        stream->has_failed ? NULL : spool_reserve(&writing->spool, writing->names, length, &error);
    if (!row && !stream->has_failed)
        give_up(stream, &error);
    if (!row)
        return;
    mempcpy(mempcpy(row->fields, fields, NAME_WIDTH * sizeof *fields), text, length);
    lane_commit(writing->names, length);
}

static uint16_t symbol_for(struct traced_stream *stream, uint64_t key, enum name_kind kind,
                           const char *text)
{
    struct idmap *symbols = &stream->writing->symbols;
    uintptr_t number = (uintptr_t)idmap_get(symbols, key);
    if (number || symbols->count == UINT16_MAX)
        return (uint16_t)number;
    require_memory(idmap_put(symbols, key, (void *)(number = symbols->count + 1)));
    add_name(stream, (const uint64_t[NAME_WIDTH]){number, [NAME_KIND] = kind}, text);
    return (uint16_t)number;
}

static void forget_closed_files(const struct traced_stream *stream)
{
    struct idmap kept = {0}, *numbers = &stream->writing->numbers;
    for (size_t fd = 0; fd < stream->descriptors->count; fd++) {
        const struct description *open = stream->descriptors->items[fd];
        void *number = open && open->file ? idmap_get(numbers, open->file->id) : NULL;
        require_memory(!number || idmap_put(&kept, open->file->id, number));
    }
    idmap_free(numbers);
    *numbers = kept;
}

static uint32_t number_of(struct traced_stream *stream, const struct traced_file *file)
{
    if (!file || file->class != PATH_IS_RECORDED)
        return 0;
    struct writing *writing = stream->writing;
    uintptr_t known = (uintptr_t)idmap_get(&writing->numbers, file->id);
    uintptr_t wanted = (known ?: ++writing->latest_number) | (file->real_path ? IS_DESCRIBED : 0);
    if (wanted == known)
        return (uint32_t)known;
    if (writing->numbers.count >= MOST_NUMBERED + stream->descriptors->count)
        forget_closed_files(stream);
    require_memory(idmap_put(&writing->numbers, file->id, (void *)wanted));
    const struct file_status *status = &file->status;
    add_name(stream,
             (const uint64_t[NAME_WIDTH]){
                 (uint32_t)wanted, status->block_size,
                 [NAME_VOLUME] = file->real_path ? symbol_for(stream, ~status->mount, NAMES_VOLUME,
                                                              file->real_path)
                                                 : 0,
                 status->inode, status->birth, status->mode && !has_offset(status->mode)},
             file->name);
    return (uint32_t)wanted;
}

static bool drain(struct writing *writing, struct error *error)
{
    struct heap *heap = &writing->heap;
    struct journal *journal = journal_in(heap->journal_lane);
    spool_begin_rewriting(writing->spool.header);
    if (!spool_drain(&writing->spool, writing->names, error) ||
        !journal_trace(&writing->spool, heap->journal_lane, JOURNAL_OPS, &common.drain,
                       common.scratch, error))
        journal->trace_state = journal->trace_state ?: TRACE_UNWRITABLE;
    bool is_folded = heap_fold(heap, &common.drain, error);
    if (is_folded && heap_is_crowded(heap))
        heap_retire(heap, common.scratch);
    spool_end_rewriting(writing->spool.header);
    return is_folded;
}

static void append(struct traced_stream *stream, uint32_t file, struct op op)
{
    if (!file || stream->has_failed)
        return;
    struct error error;
    struct writing *writing = stream->writing;
    struct lane *lane = writing->heap.journal_lane;
    struct journal *journal = journal_in(lane);
    struct op *place = &journal->ops[journal->count % JOURNAL_OPS];
    if ((journal->count - journal->drained == JOURNAL_OPS && !drain(writing, &error)) ||
        !spool_back_lane(&writing->spool, lane, (size_t)((char *)(place + 1) - (char *)lane),
                         NEED_TO_RECORD, &error)) {
        give_up(stream, &error);
        return;
    }
    *place = op;
    place->file = file;
    journal->count++;
}

void stream_meter(struct traced_stream *stream, enum meter meter, uint64_t amount)
{
    if (begin(stream))
        stream->writing->spool.header->meters[0][meter] += amount;
}

static void meter_left_out(struct traced_stream *stream, const struct traced_file *file,
                           const struct op *op)
{
    enum meter first = file->class == PATH_IS_SYSTEMS ? METER_SYSTEM : METER_EXCLUDED;
    if (file->class == PATH_IS_RECORDED || file->class == PATH_IS_DEVICE)
        return;
    if (op->kind == OP_OPEN)
        stream_meter(stream, first + LEFT_OUT_OPENS, 1);
    else if (is_transfer(op) || (op->kind == OP_MMAP && !op->error))
        stream_meter(stream, first + (op->kind == OP_MMAP ? LEFT_OUT_MAPPED : op->kind),
                     op->length);
}

void stream_log(struct traced_stream *stream, const struct traced_file *file,
                const struct traced_file *other, struct op op, const char *function)
{
    if (file)
        meter_left_out(stream, file, &op);
    other = op.error ? NULL : other;
    if (!((file && file->class == PATH_IS_RECORDED) ||
          (other && other->class == PATH_IS_RECORDED)) ||
        !begin(stream))
        return;
    uint32_t number = number_of(stream, file), other_number = number_of(stream, other);
    op.function = symbol_for(stream, (uintptr_t)function, NAMES_FUNCTION, function);
    op.length = has_two_names(&op) ? other_number : op.length;
    op.flags |= op.kind == OP_RENAME_FROM && number && other_number ? OP_IS_HALF : 0;
    append(stream, number, op);
    if (op.kind != OP_RENAME_FROM)
        return;
    op.kind = OP_RENAME_TO;
    op.length = number;
    op.offset = number ? file->id : 0;
    append(stream, other_number, op);
    if (number && other_number)
        add_name(stream,
                 (const uint64_t[NAME_WIDTH]){
                     number, [RENAME_TIME] = op.end, [RENAME_TARGET] = other_number,
                     [NAME_KIND] = NAMES_RENAME},
                 "");
}

void stream_state_gap(struct traced_stream *stream, const char *text)
{
    struct idmap *stated = begin(stream) ? &stream->writing->symbols : NULL;
    if (!stated || idmap_get(stated, (uintptr_t)text))
        return;
    require_memory(idmap_put(stated, (uintptr_t)text, (void *)text));
    note_text(&stream->writing->spool, NOTE_GAP, text, &(struct error){0});
}

/* What cannot be finished stays in the spool, for `weft record` or `weft recover`. */
void stream_end(struct traced_stream *stream, struct ending ending, const struct rusage *usage,
                bool is_wanted)
{
    if (is_wanted)
        begin(stream);
    struct writing *writing = stream->writing;
    if (!writing)
        return;
    struct spool *spool = &writing->spool;
    struct error ignored;
    if (spool->header) {
        spool->header->ending.kind = ending.kind;
        spool->header->ending.status = ending.status;
        spool->header->ending.time = clock_now();
        if (usage && !stream->has_failed)
            note_usage_of(spool, usage, &ignored);
        spool->scratch = common.scratch;
        spool_finish(spool, journal_flush, &ignored);
    }
    spool->scratch = NULL;
    spool_release(spool);
    idmap_free(&writing->numbers);
    idmap_free(&writing->symbols);
    pool_free(&writing->pool);
    free(writing);
    stream->writing = NULL;
    stream->has_failed = false;
}
