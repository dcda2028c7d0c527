/* Only what the two tables here list gets into the copy: a note or a kind of chunk that they lack
 * may hold anything, and is dropped, as are the fields of a row past those that are known. The
 * chunks after a dropped one are numbered anew, and the stream's end counts fewer, so that the copy
 * is as whole as the original was. */
#include "input/anonymize.h"

#include "accel/record/event.h"
#include "accel/record/xrt_settings.h"
#include "base/app/alloc.h"
#include "fabric/trace/run.h"
#include "formats/xrt/replay_json.h"
#include "launch/process/origin.h"
#include "stacks/record/rows.h"
#include "storage/counters/declaration.h"
#include "storage/record/access.h"
#include "storage/record/books.h"
#include "storage/record/journal.h"
#include "storage/record/lustre_attribute.h"
#include "storage/record/record_id.h"
#include "store/format/note_keys.h"
#include "store/read/stream.h"

#include <inttypes.h>
#include <stdlib.h>

struct rewriting {
    struct aliases *aliases;
    struct messages *losses;
    struct chunk_file *out;
    const struct stream *stream;
    bool keeps_data, has_command;
    uint32_t known_apis;  /* a bit for each */
    struct idmap dropped; /* how many of the stream's chunks, by lane */
    struct bytes content, tail;
    uint64_t fields[TABLE_MAX_WIDTH];
    struct tally tally;
    uint8_t packed[TALLY_PACKED_BOUND];
    struct op ops[TRACE_CHUNK_OPS];
    struct trace_workspace trace;
};

enum treatment {
    AS_IT_IS,
    AS_COMMAND, /* the first stands for all, and the others go */
    AS_HOST,
    AS_NUMBER, /* a user's or a job's */
    AS_ID,     /* a number that was made from names, and counts only by being equal to another */
    AS_MOUNT,
    AS_PATH,
    AS_PATTERNS,
    AS_GAP,
    AS_START,   /* two numbers, and a program's name, which goes */
    AS_SETTING, /* only those that a replay applies, since the others can be paths */
};

static const struct known_note {
    const char *key;
    enum treatment treatment;
} known_notes[] = {
    {NOTE_ROLE, AS_IT_IS},
    {NOTE_WEFT, AS_IT_IS},
    {NOTE_ARGUMENT, AS_COMMAND},
    {NOTE_HOST, AS_HOST},
    {NOTE_PID, AS_IT_IS},
    {NOTE_PARENT, AS_IT_IS},
    {NOTE_UID, AS_NUMBER},
    {NOTE_CLOCK, AS_IT_IS},
    {NOTE_DATE, AS_IT_IS},
    {NOTE_DATE_ERROR, AS_IT_IS},
    {NOTE_MOUNT, AS_MOUNT},
    {NOTE_USAGE, AS_IT_IS},
    {NOTE_GAP, AS_GAP},
    {NOTE_JOB, AS_IT_IS},
    {NOTE_OUTLIVED_BY, AS_IT_IS},
    {NOTE_JOB_ID, AS_NUMBER},
    {NOTE_LAUNCH, AS_ID},
    {NOTE_RANK, AS_IT_IS},
    {NOTE_RANKS, AS_IT_IS},
    {NOTE_ADDS, AS_IT_IS},
    {NOTE_MPI, AS_IT_IS},
    {NOTE_MPI_FINALIZED, AS_IT_IS},
    {NOTE_MPI_ABORTED, AS_IT_IS},
    {NOTE_MPI_CLOCK, AS_IT_IS},
    {NOTE_INCLUDE, AS_PATTERNS},
    {NOTE_EXCLUDE, AS_PATTERNS},
    {NOTE_EXCERPT, AS_PATTERNS},
    {NOTE_FOREIGN, AS_PATH},
    {NOTE_METERS, AS_IT_IS},
    {NOTE_KERNEL, AS_IT_IS},
    {NOTE_FAULTS, AS_IT_IS},
    {NOTE_MAIN_THREAD, AS_IT_IS},
    {NOTE_TRACED, AS_IT_IS},
    {NOTE_STARTED, AS_START},
    {NOTE_XRT_VERSION, AS_IT_IS},
    {NOTE_BUFFERS, AS_IT_IS},
    {NOTE_WINDOW, AS_IT_IS},
    {NOTE_ITERATIONS, AS_IT_IS},
    {NOTE_JOB_FAMILY, AS_NUMBER},
    {NOTE_XRT_SETTING, AS_SETTING},
    {NOTE_CONTENTS_END, AS_IT_IS},
};

static void append_alias(struct rewriting *work, enum treatment treatment, const char *text)
{
    struct aliases *aliases = work->aliases;
    struct bytes *tail = &work->tail;
    const char *tab = strchr(text, '\t');
    char *rest;
    uint64_t number = strtoull(text, &rest, 10);
    switch (treatment) {
    case AS_IT_IS:
        bytes_format(tail, "%s", text);
        break;
    case AS_COMMAND: {
        char *command = stream_command(work->stream);
        bytes_format(tail, "%s", alias_of_command(aliases, command).text);
        free(command);
        work->has_command = true;
        break;
    }
    case AS_HOST:
        bytes_format(tail, "%s", alias_of_host(aliases, text).text);
        break;
    case AS_NUMBER: /* A log has only the number that an id such as 1234.server starts with. */
        bytes_format(tail, "%" PRIu64 "%s", alias_of_number(aliases, number),
                     *rest ? alias_text(aliases, ".", text, strlen(text)).text : "");
        break;
    case AS_ID:
        bytes_format(tail, "%" PRIu64, alias_of_id(aliases, number));
        break;
    case AS_MOUNT:
        if (tab)
            bytes_format(tail, "%.*s\t%s", (int)(tab - text), text,
                         alias_of_path(aliases, tab + 1, strlen(tab + 1)));
        break;
    case AS_PATH:
        bytes_format(tail, "%s", alias_of_path(aliases, text, strlen(text)));
        break;
    case AS_PATTERNS:
        bytes_format(tail, "some patterns");
        break;
    case AS_SETTING:
        bytes_format(tail, "%s", xrt_setting_is_applied(text) ? text : "");
        break;
    case AS_START:
        bytes_format(tail, "%" PRIu64 " %llu", number, strtoull(rest, NULL, 10));
        break;
    case AS_GAP:
        bytes_format(tail, HIDDEN_GAP);
    }
}

static bool drop_unread(struct rewriting *work, const char *what)
{
    messages_add(work->losses, "%s that weft cannot read, and so cannot anonymize", what);
    return false;
}

/* Each of these may change `fields`, and leaves the row's new tail in `tail`; or returns false to
 * drop the row. */
static bool rewrite_note(struct rewriting *work, struct cursor row)
{
    const char *key = cursor_text(&row), *text = cursor_text(&row);
    const struct known_note *note = known_notes;
    while (note < known_notes + COUNT_OF(known_notes) && strcmp(note->key, key) != 0)
        note++;
    if (note == known_notes + COUNT_OF(known_notes)) {
        messages_add(work->losses, "the note \"%s\", which weft does not know", key);
        return false;
    }
    if (note->treatment == AS_COMMAND && work->has_command)
        return false;
    bytes_append_text(&work->tail, key);
    append_alias(work, note->treatment, text);
    bytes_append(&work->tail, "", 1);
    return true;
}

static bool keep_row(struct rewriting *work, struct cursor row)
{
    bytes_append(&work->tail, row.at, row.left);
    return true;
}

static bool rewrite_mark(struct rewriting *work, struct cursor row)
{
    if (row.left > 0)
        bytes_format(&work->tail, "%s",
                     alias_text(work->aliases, "phase-", (const char *)row.at, row.left).text);
    return true;
}

static bool rewrite_layout(struct rewriting *work, struct cursor row)
{
    bool is_known = lustre_attribute_read(row, &work->tail);
    work->tail.size = 0;
    return is_known ? keep_row(work, row) : drop_unread(work, "the Lustre layouts");
}

static bool knows_api(const struct rewriting *work, uint64_t api)
{
    return api < MAX_APIS && work->known_apis >> api & 1;
}

/* APIs and their functions have the probe's names. */
static bool rewrite_declaration(struct rewriting *work, struct cursor row)
{
    uint64_t kind = work->fields[NAME_KIND], number = work->fields[NAME_NUMBER];
    if (kind == NAMES_VOLUME)
        bytes_format(&work->tail, "%s",
                     alias_of_path(work->aliases, (const char *)row.at, row.left));
    if (kind == NAMES_HINT)
        messages_add(work->losses, "MPI's hints, which may hold names");
    if (kind == NAMES_VOLUME || kind == NAMES_RENAME || kind == NAMES_HINT)
        return kind != NAMES_HINT;
    if (kind == NAMES_API && number < MAX_APIS && module_of_description(number, row))
        work->known_apis |= 1U << number;
    else if (kind != NAMES_FUNCTION)
        return drop_unread(work, "the declarations");
    return keep_row(work, row);
}

static bool rewrite_name(struct rewriting *work, struct cursor row)
{
    const char *name = (const char *)row.at;
    if (work->fields[NAME_KIND] != NAMES_FILE)
        return rewrite_declaration(work, row);
    if (row.left == 0)
        return true;
    alias_file(work->aliases, record_id_of(name, row.left), name, row.left);
    bytes_format(&work->tail, "%s", alias_of_path(work->aliases, name, row.left));
    return true;
}

static bool rewrite_object(struct rewriting *work, struct cursor row)
{
    uint64_t *fields = work->fields;
    alias_container(work->aliases, fields + OBJECT_POOL);
    fields[OBJECT_ID] = alias_of_id(work->aliases, fields[OBJECT_ID]);
    fields[OBJECT_FOLDER] = alias_of_id(work->aliases, fields[OBJECT_FOLDER]);
    bytes_format(&work->tail, "%s", alias_of_path(work->aliases, (const char *)row.at, row.left));
    return true;
}

static bool rewrite_tally(struct rewriting *work, struct cursor row)
{
    uint64_t api = work->fields[TALLY_ROW_API], *source = &work->tally.fields[TALLY_RENAMED_FROM];
    if (api == API_MOVER)
        return keep_row(work, cursor_split(&row, 2));
    if (api != API_SHARE && api != API_JOURNAL && !knows_api(work, api_tallied_as(api)))
        return drop_unread(work, "the counters");
    if (work->fields[TALLY_ROW_FILE] == HEAT_FILE)
        return keep_row(work, row);
    if (!tally_unpack(&work->tally, row))
        return drop_unread(work, "the counters");
    *source = alias_of_id(work->aliases, *source);
    size_t size = (size_t)(tally_pack(&work->tally, false, work->packed) - work->packed);
    return keep_row(work, cursor_over(work->packed, size));
}

/* Each of these leaves the chunk's new content in `tail`, or returns false to drop the chunk. */
static bool rewrite_trace(struct rewriting *work, struct cursor content, size_t plain_size)
{
    (void)plain_size;
    size_t count = trace_decode(content, &work->trace, work->ops);
    for (struct op *op = work->ops; op < work->ops + count; op++) {
        op->offset = op->kind == OP_RENAME_TO ? alias_of_id(work->aliases, op->offset) : op->offset;
        /* It stays in its place, since the journal's summary counts it. */
        if ((!knows_api(work, op->api) || op->kind >= OP_KIND_COUNT) &&
            !drop_unread(work, "the details of the operations"))
            *op = (struct op){op->start, op->end, .file = op->file, op->thread, op->api, op->kind};
    }
    if (count > 0 && trace_has_unknown_columns(content))
        drop_unread(work, "the columns of the trace");
    require_memory(bytes_extend(&work->tail, (count + 8) * TRACE_COLUMNS * sizeof(uint64_t)));
    work->tail.size = count ? trace_encode(work->ops, count, &work->trace, work->tail.data) : 0;
    return true;
}

static bool rewrite_start(struct rewriting *work, struct cursor content, size_t plain_size)
{
    struct run_start start = {0};
    struct allocations allocations = {0};
    keep_row(work, cursor_split(&content, plain_size));
    bool is_read = run_start_decode(&content, &start, &allocations);
    if (is_read) {
        start.source =
            *start.source ? alias_of_path(work->aliases, start.source, strlen(start.source)) : "";
        run_start_encode(&start, &work->tail);
    }
    allocations_free(&allocations);
    return is_read;
}

static bool rewrite_end(struct rewriting *work, struct cursor content, size_t plain_size)
{
    (void)plain_size;
    for (int i = 0; i < 3; i++)
        bytes_append_varint(&work->tail, cursor_varint(&content));
    bytes_append_text(&work->tail,
                      *cursor_text(&content) ? "the cause was removed with the names" : "");
    uint64_t lanes = cursor_varint(&content);
    bytes_append_varint(&work->tail, lanes);
    for (uint64_t lane = 0; lane < lanes && !content.failed; lane++)
        bytes_append_varint(&work->tail,
                            cursor_varint(&content) - (uintptr_t)idmap_get(&work->dropped, lane));
    return !content.failed;
}

/* One with neither function stays as it is. */
static const struct known_chunk {
    uint16_t kind;
    uint16_t width;
    bool has_data; /* of the user's, or names that have no aliases */
    bool (*rewrite_row)(struct rewriting *work, struct cursor row);
    bool (*rewrite)(struct rewriting *work, struct cursor content, size_t plain_size);
} known_chunks[] = {
    {CHUNK_NOTES, 0, .rewrite_row = rewrite_note},
    {CHUNK_END, .rewrite = rewrite_end},
    {CHUNK_IO_NAMES, NAME_WIDTH, .rewrite_row = rewrite_name},
    {CHUNK_IO_TRACE, .rewrite = rewrite_trace},
    {CHUNK_IO_TALLIES, TALLY_ROW_WIDTH, .rewrite_row = rewrite_tally},
    {CHUNK_IO_EARLY_TALLIES, TALLY_ROW_WIDTH, .rewrite_row = rewrite_tally},
    {CHUNK_IO_MARKS, WHOLE_MARK_WIDTH, .rewrite_row = rewrite_mark},
    {CHUNK_IO_OBJECTS, OBJECT_WIDTH, .rewrite_row = rewrite_object},
    {CHUNK_IO_LAYOUTS, 1, .rewrite_row = rewrite_layout},
    {CHUNK_IO_SHARED, SHARED_WIDTH, .rewrite_row = rewrite_tally},
    {CHUNK_IO_ACCESSES, ACCESS_WIDTH, .rewrite_row = keep_row},
    {CHUNK_ACCEL_EVENTS, EVENT_WIDTH, .rewrite_row = keep_row, .has_data = true},
    {CHUNK_BLOCKS, .has_data = true},
    {CHUNK_FABRIC_DESIGN, .has_data = true},
    {CHUNK_FABRIC_START, .rewrite = rewrite_start, .has_data = true},
    {CHUNK_FABRIC_BLOCK, .has_data = true},
    {CHUNK_FABRIC_OUTCOME, .has_data = true},
    {CHUNK_FABRIC_TOKENS, .has_data = true},
    {CHUNK_FABRIC_BEATS, .has_data = true},
};

static const struct known_chunk *known_chunk_of(uint16_t kind)
{
    for (size_t i = 0; i < COUNT_OF(known_chunks); i++)
        if (known_chunks[i].kind == kind)
            return &known_chunks[i];
    return NULL;
}

static bool names_code(uint16_t kind)
{
    return kind == CHUNK_STACKS || kind == CHUNK_SITES || kind == CHUNK_SYMBOLS;
}

bool is_known_chunk_kind(uint16_t kind)
{
    return kind == CHUNK_IO_LOG || names_code(kind) || known_chunk_of(kind);
}

static void rewrite_table(struct rewriting *work, const struct known_chunk *known,
                          struct chunk_header header, struct cursor content)
{
    struct table_reader table;
    size_t width = table_open(&table, content) ? min_u64(table.width, known->width) : 0;
    if (!table.failed && table.width > width)
        messages_add(work->losses, "the fields of chunks of kind %u that weft does not know",
                     known->kind);
    for (struct cursor row; table_next(&table, work->fields, TABLE_MAX_WIDTH, &row);) {
        work->tail.size = 0;
        if (known->rewrite_row(work, row))
            chunk_file_stage_row(work->out, work->fields, width, work->tail.data, work->tail.size);
        require_memory(!work->tail.failed);
    }
    header.plain_size = 0;
    chunk_file_write_rows(work->out, header, width);
}

static void rewrite_chunk(struct rewriting *work, struct recording *recording,
                          const struct chunk *chunk)
{
    struct chunk_header header = chunk->header;
    struct error error;
    uintptr_t dropped = (uintptr_t)idmap_get(&work->dropped, header.lane);
    header.sequence -= dropped;
    const struct known_chunk *known = known_chunk_of(header.kind);
    if (!known || (known->has_data && !work->keeps_data)) {
        if (known)
            messages_add(work->losses, "frames and cycles, whose data and names cannot be "
                                       "disguised; --keep-data keeps them as they are");
        else if (names_code(header.kind))
            messages_add(work->losses, "the call sites, which name the program's code");
        else
            messages_add(work->losses, "the chunks of kind %u, which weft does not know",
                         header.kind);
        require_memory(idmap_put(&work->dropped, header.lane, (void *)(dropped + 1)));
        return;
    }
    if (!recording_load(recording, chunk, &work->content, &error)) {
        messages_add(&recording->damage, "%s", error.text);
        return;
    }
    struct cursor content = cursor_over(work->content.data, work->content.size);
    work->tail.size = 0;
    if (known->rewrite_row)
        rewrite_table(work, known, header, content);
    else if (!known->rewrite)
        chunk_file_write(work->out, header, content.at, content.left);
    else if (known->rewrite(work, content, header.plain_size) &&
             work->tail.size >= header.plain_size)
        chunk_file_write(work->out, header, work->tail.data, work->tail.size);
    else
        drop_unread(work, "the malformed chunks");
    require_memory(!work->tail.failed);
}

/* A stream's names are in an earlier lane than all that refers to them, and its end comes last. */
void anonymize_recording(struct aliases *aliases, bool keeps_data, struct recording *recording,
                         struct chunk_file *out, struct messages *losses)
{
    struct rewriting *work = xcalloc(1, sizeof *work);
    work->aliases = aliases;
    work->keeps_data = keeps_data;
    work->losses = losses;
    work->out = out;
    for (size_t i = 0; i < recording->stream_count; i++) {
        work->stream = &recording->streams[i];
        work->has_command = false;
        work->known_apis = (1 << FIXED_APIS) - 1;
        for (size_t k = 0;
             !work->stream->is_log && !work->stream->is_symbols && k < work->stream->chunk_count;
             k++)
            rewrite_chunk(work, recording, &work->stream->chunks[k]);
        idmap_free(&work->dropped);
    }
    bytes_free(&work->content);
    bytes_free(&work->tail);
    free(work);
}
