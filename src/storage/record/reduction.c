#include "storage/record/reduction.h"

#include "stacks/record/rows.h"
#include "storage/record/record_id.h"
#include "store/format/hash.h"

#include <stdlib.h>

enum {
    WORD = sizeof(uint64_t),
    SHARED_CHUNK_SIZE = 256 << 10,
    DEPTHS = 2, /* calls of the program's own, and those within another */
};

/* One file under one API. */
struct shared_tally {
    struct local_file *file;
    struct shared_tally *next; /* of the same file */
    uint8_t api;
    bool has_success, is_shared;
    struct rank_comparison ranks;
    struct bytes packed[DEPTHS];
};

struct local_file {
    uint64_t id, number, number_in_root; /* the last is 0 unless some tally is shared */
    struct shared_tally *tallies;
    bool is_scattered; /* over several numbers or early tallies; readers then reduce it */
};

typedef void row_taker(struct reduction *work, uint16_t kind, uint64_t fields[],
                       struct cursor tail);

static void *allocate(struct reduction *work, size_t size)
{
    void *memory = calloc(1, size);
    work->output.failed |= !memory;
    return memory;
}

static void put(struct reduction *work, struct idmap *map, uint64_t key, void *value)
{
    work->output.failed |= !idmap_put(map, key, value);
}

/* The next whole chunk. What a kill has torn ends the walk. */
static const uint8_t *next_chunk(struct cursor *rest, struct chunk_header *header)
{
    if (!chunk_parse_header(*rest, header) || chunk_size(header) > rest->left)
        return NULL;
    struct cursor trailer = cursor_over(rest->at + chunk_size(header) - WORD, WORD);
    return cursor_uint(&trailer, WORD) == header->header_checksum
               ? cursor_take(rest, chunk_size(header))
               : NULL;
}

static struct cursor unpack(struct reduction *work, const struct chunk_header *header,
                            const uint8_t *chunk)
{
    work->content.size = 0;
    uint8_t *content = bytes_extend(&work->content, header->plain_size + header->body_size);
    if (content && chunk_unpack(header, chunk + CHUNK_HEADER_SIZE, content))
        return cursor_over(content, work->content.size);
    work->output.failed = true;
    return (struct cursor){0};
}

static void each_row(struct reduction *work, const struct chunk_header *header,
                     const uint8_t *chunk, row_taker *take)
{
    struct table_reader table;
    uint64_t fields[OBJECT_WIDTH];
    table_open(&table, unpack(work, header, chunk));
    for (struct cursor tail; table_next(&table, fields, OBJECT_WIDTH, &tail);)
        take(work, header->kind, fields, tail);
}

static void add_file(struct reduction *work, uint64_t number, uint64_t id)
{
    struct local_file *known = idmap_get(&work->files, number);
    struct local_file *file = !known            ? allocate(work, sizeof *file)
                              : known->id != id ? known
                                                : NULL;
    if (!file)
        return;
    file->id = id;
    file->number = number;
    file->is_scattered = known; /* it has been named anew */
    put(work, &work->files, number, file);
    struct local_file *namesake = idmap_get(&work->by_id, id);
    if (namesake)
        namesake->is_scattered = file->is_scattered = true;
    put(work, &work->by_id, id, file);
}

/* NULL for a row that is no file's tally. */
static struct shared_tally *tally_of_row(struct reduction *work, const uint64_t fields[])
{
    uint64_t api = api_tallied_as(fields[TALLY_ROW_API]);
    struct local_file *file = idmap_get(&work->files, fields[TALLY_ROW_FILE]);
    if (!file || api >= MAX_APIS)
        return NULL;
    struct shared_tally **place = &file->tallies;
    while (*place && (*place)->api != api)
        place = &(*place)->next;
    if (!*place && (*place = allocate(work, sizeof **place)))
        **place = (struct shared_tally){file, .api = (uint8_t)api};
    return *place;
}

static void survey_row(struct reduction *work, uint16_t kind, uint64_t fields[], struct cursor tail)
{
    if (kind == CHUNK_IO_OBJECTS)
        add_file(work, fields[OBJECT_FILE], fields[OBJECT_ID]);
    if (kind == CHUNK_IO_NAMES && fields[NAME_KIND] == NAMES_FILE)
        add_file(work, fields[NAME_NUMBER], record_id_of(tail.at, tail.left));
    struct local_file *early =
        kind == CHUNK_IO_EARLY_TALLIES ? idmap_get(&work->files, fields[TALLY_ROW_FILE]) : NULL;
    if (early)
        early->is_scattered = true;
    struct shared_tally *tally = kind == CHUNK_IO_TALLIES ? tally_of_row(work, fields) : NULL;
    if (tally && !tally->has_success) {
        tally_clear(&work->tally);
        tally_add(&work->tally, tail, 0, false);
        tally->has_success = tally_has_success(&work->tally);
    }
}

/* Returns whether all the stream's chunks are here. */
static bool survey(struct reduction *work)
{
    uint64_t count = 0, announced = 0;
    struct chunk_header header;
    struct cursor rest = work->chunks;
    for (const uint8_t *chunk; (chunk = next_chunk(&rest, &header));) {
        if (header.stream != work->stream)
            continue;
        count++;
        work->needs_numbers |= header.kind == CHUNK_IO_TRACE || header.kind == CHUNK_SITES ||
                               header.kind == CHUNK_IO_ACCESSES;
        if (header.kind == CHUNK_IO_NAMES || header.kind == CHUNK_IO_OBJECTS ||
            header.kind == CHUNK_IO_TALLIES || header.kind == CHUNK_IO_EARLY_TALLIES)
            each_row(work, &header, chunk, survey_row);
        if (header.kind != CHUNK_END)
            continue;
        struct cursor end = unpack(work, &header, chunk);
        announced = 1;
        for (uint64_t lanes = cursor_ending(&end, &(struct ending){0}); lanes > 0 && !end.failed;
             lanes--)
            announced += cursor_varint(&end);
    }
    return count == announced;
}

/* Names that all ranks looked for in vain are worth reducing too. */
static uint64_t key_of(const struct shared_tally *tally)
{
    return checksum_of((uint64_t[]){tally->file->id, tally->api, tally->has_success}, 3 * WORD);
}

void reduction_list_keys(struct reduction *work)
{
    size_t position = 0;
    if (!survey(work))
        return;
    for (const struct local_file *file; (file = idmap_next(&work->files, &position));) {
        for (struct shared_tally *tally = file->tallies; tally && !file->is_scattered;
             tally = tally->next) {
            put(work, &work->by_key, key_of(tally), tally);
            bytes_append_uint(&work->keys, key_of(tally), WORD);
        }
    }
}

void reduction_narrow_keys(struct reduction *work, struct cursor others)
{
    struct idmap common = {0};
    work->keys.size = 0;
    while (others.left >= WORD) {
        uint64_t key = cursor_uint(&others, WORD);
        struct shared_tally *tally = idmap_get(&work->by_key, key);
        if (!tally)
            continue;
        put(work, &common, key, tally);
        bytes_append_uint(&work->keys, key, WORD);
    }
    idmap_free(&work->by_key);
    work->by_key = common;
}

void reduction_announce(const struct reduction *work, struct bytes *announcement)
{
    for (struct cursor keys = cursor_over(work->keys.data, work->keys.size); keys.left >= WORD;) {
        uint64_t key = cursor_uint(&keys, WORD);
        const struct shared_tally *tally = idmap_get(&work->by_key, key);
        bytes_append_uint(announcement, key, WORD);
        bytes_append_uint(announcement, tally ? tally->file->number : 0, WORD);
    }
}

static void stage_row(struct reduction *work, const uint64_t fields[], size_t width,
                      struct cursor tail)
{
    struct staged_row *row = (void *)bytes_extend(&work->rows, staged_row_size(width, tail.left));
    if (!row)
        return;
    row->tail_size = tail.left;
    memcpy(row->fields, fields, width * WORD);
    if (tail.left)
        memcpy(row->fields + width, tail.at, tail.left);
}

static void write_chunk(struct reduction *work, struct chunk_header header, struct cursor content)
{
    size_t start = work->output.size;
    work->workspace = work->workspace ?: allocate(work, chunk_workspace_size());
    uint8_t *chunk =
        bytes_extend(&work->output, CHUNK_HEADER_SIZE + content.left + CHUNK_TRAILER_SIZE);
    if (chunk)
        work->output.size =
            start + chunk_pack(header, content.at, content.left, work->workspace, chunk);
}

static void write_rows(struct reduction *work, struct chunk_header header, size_t width)
{
    work->encoded.size = 0;
    uint8_t *content = bytes_extend(&work->encoded, table_encoded_bound(work->rows.size));
    work->output.failed |= !content || work->rows.failed;
    if (!work->output.failed)
        write_chunk(work, header,
                    cursor_over(content, table_encode(work->rows.data, work->rows.size, width,
                                                      content, &(size_t){0})));
    work->rows.size = 0;
}

static struct cursor pack(struct reduction *work, const struct tally *tally)
{
    return cursor_over(work->packed,
                       (size_t)(tally_pack(tally, false, work->packed) - work->packed));
}

static void add_packed(struct reduction *work, struct bytes *sum, struct cursor more,
                       uint64_t shift)
{
    tally_clear(&work->tally);
    if (sum->size)
        tally_add(&work->tally, cursor_over(sum->data, sum->size), 0, true);
    tally_add(&work->tally, more, shift, true);
    struct cursor packed = pack(work, &work->tally);
    sum->size = 0;
    bytes_append(sum, packed.at, packed.left);
    work->output.failed |= sum->failed;
}

/* Under collective MPI-IO only some of the ranks move a shared file's bytes. */
static void note_directions(struct reduction *work, const struct shared_tally *tally,
                            struct cursor packed)
{
    uint64_t fields[TALLY_FIRST_START] = {0};
    tally_add_counts(fields, packed);
    uint8_t row[] = {tally->api, (fields[TALLY_BYTES + OP_READ] > 0) << OP_READ |
                                     (fields[TALLY_BYTES + OP_WRITE] > 0) << OP_WRITE};
    if (row[1])
        stage_row(work, (const uint64_t[]){tally->file->number_in_root, API_MOVER}, TALLY_ROW_WIDTH,
                  cursor_over(row, sizeof row));
}

static void rewrite_tally(struct reduction *work, uint16_t kind, uint64_t fields[],
                          struct cursor tail)
{
    (void)kind;
    struct shared_tally *tally = tally_of_row(work, fields);
    bool is_nested = fields[TALLY_ROW_API] & TALLIED_AS_NESTED;
    if (!tally || !tally->is_shared) {
        stage_row(work, fields, TALLY_ROW_WIDTH, tail);
        return;
    }
    note_directions(work, tally, tail);
    add_packed(work, &tally->packed[is_nested], tail, work->to_dates);
    if (!is_nested && !is_format_api(tally->api))
        tally_add(&work->share, tail, 0, false);
}

/* What the rank's own totals need of the tallies that it gives away. */
static void stage_share(struct reduction *work)
{
    uint64_t *fields = work->share.fields;
    memset(fields + TALLY_MODE, 0, (TALLY_FIELDS - TALLY_MODE) * WORD);
    stage_row(work, (const uint64_t[]){[TALLY_ROW_API] = API_SHARE}, TALLY_ROW_WIDTH,
              pack(work, &work->share));
    tally_clear(&work->share);
}

static bool is_wholly_shared(const struct local_file *file)
{
    for (const struct shared_tally *tally = file->tallies; tally; tally = tally->next)
        if (!tally->is_shared)
            return false;
    return true;
}

/* Rank 0 has the names and layouts of shared files for all. */
static void rewrite_fact(struct reduction *work, uint16_t kind, uint64_t fields[],
                         struct cursor tail)
{
    bool is_of_file = kind != CHUNK_IO_NAMES || fields[NAME_KIND] == NAMES_FILE;
    const struct local_file *file = is_of_file ? idmap_get(&work->files, fields[0]) : NULL;
    if (!is_of_file && fields[NAME_KIND] == NAMES_API && fields[NAME_NUMBER] < FIXED_APIS)
        return;
    if (!file || !file->number_in_root)
        stage_row(work, fields, kind == CHUNK_IO_NAMES ? NAME_WIDTH : 1, tail);
    else if (kind == CHUNK_IO_NAMES && (work->needs_numbers || !is_wholly_shared(file)))
        stage_row(work,
                  (const uint64_t[NAME_WIDTH]){file->number, [NAME_IN_ROOT] = file->number_in_root},
                  NAME_WIDTH, (struct cursor){0});
}

static void mark_shared(struct reduction *work, struct cursor announcement)
{
    size_t count = announcement.left / (2 * WORD);
    work->shared = count ? allocate(work, count * sizeof(struct shared_tally *)) : NULL;
    for (size_t i = 0; work->shared && i < count; i++) {
        struct shared_tally *tally = idmap_get(&work->by_key, cursor_uint(&announcement, WORD));
        work->output.failed |= !tally;
        if (!tally)
            return;
        tally->is_shared = true;
        tally->file->number_in_root = cursor_uint(&announcement, WORD);
        work->shared[work->shared_count++] = tally;
    }
}

static bool is_root_end(const struct reduction *work, const struct chunk_header *header)
{
    return work->shared_count && work->rank == 0 && header->stream == work->stream &&
           header->kind == CHUNK_END;
}

void reduction_take_out(struct reduction *work, struct cursor announcement)
{
    mark_shared(work, announcement);
    struct chunk_header header;
    struct cursor rest = work->chunks;
    for (const uint8_t *chunk; work->shared_count && (chunk = next_chunk(&rest, &header));) {
        uint16_t kind = header.stream == work->stream ? header.kind : 0;
        if (kind == CHUNK_IO_TALLIES) {
            each_row(work, &header, chunk, rewrite_tally);
            stage_share(work);
            write_rows(work, header, TALLY_ROW_WIDTH);
        } else if (work->rank > 0 && (kind == CHUNK_IO_NAMES || kind == CHUNK_IO_LAYOUTS)) {
            each_row(work, &header, chunk, rewrite_fact);
            write_rows(work, header, kind == CHUNK_IO_NAMES ? NAME_WIDTH : 1);
        } else if (!is_root_end(work, &header)) {
            bytes_append(&work->output, chunk, chunk_size(&header));
        }
    }
    bytes_append(&work->output, rest.at, rest.left);
    for (size_t i = 0; i < work->shared_count; i++) {
        struct shared_tally *tally = work->shared[i];
        tally_clear(&work->tally);
        for (const struct bytes *part = tally->packed; part < tally->packed + DEPTHS; part++)
            if (part->size)
                tally_add(&work->tally, cursor_over(part->data, part->size), 0, false);
        tally->ranks = rank_comparison_of(work->rank, &work->tally);
    }
}

void reduction_write_sums(const struct reduction *work, struct bytes *sums)
{
    for (size_t i = 0; i < work->shared_count; i++) {
        const struct shared_tally *tally = work->shared[i];
        bytes_append(sums, &tally->ranks, sizeof tally->ranks);
        for (size_t depth = 0; depth < DEPTHS; depth++) {
            bytes_append_varint(sums, tally->packed[depth].size);
            bytes_append(sums, tally->packed[depth].data, tally->packed[depth].size);
        }
    }
}

void reduction_add_sums(struct reduction *work, struct cursor sums)
{
    for (size_t i = 0; i < work->shared_count; i++) {
        struct shared_tally *tally = work->shared[i];
        struct rank_comparison more;
        const uint8_t *words = cursor_take(&sums, sizeof more);
        if (!words)
            break;
        rank_comparison_add(&tally->ranks, memcpy(&more, words, sizeof more));
        for (size_t depth = 0; depth < DEPTHS; depth++) {
            struct cursor packed = cursor_split(&sums, cursor_varint(&sums));
            if (packed.left)
                add_packed(work, &tally->packed[depth], packed, 0);
        }
    }
    work->output.failed |= sums.failed;
}

/* Gives the number of chunks. */
static uint32_t write_shared(struct reduction *work, uint32_t lane)
{
    struct chunk_header header = {.kind = CHUNK_IO_SHARED, .lane = lane, .stream = work->stream};
    for (size_t i = 0; i < work->shared_count; i++) {
        const struct shared_tally *tally = work->shared[i];
        uint64_t fields[SHARED_WIDTH] = {[SHARED_FILE] = tally->file->number};
        memcpy(fields + SHARED_RANKS, &tally->ranks, sizeof tally->ranks);
        for (size_t depth = 0; depth < DEPTHS; depth++) {
            fields[SHARED_API] = tallied_as(tally->api, depth);
            if (tally->packed[depth].size)
                stage_row(work, fields, SHARED_WIDTH,
                          cursor_over(tally->packed[depth].data, tally->packed[depth].size));
        }
        if (work->rows.size >= SHARED_CHUNK_SIZE || i + 1 == work->shared_count) {
            write_rows(work, header, SHARED_WIDTH);
            header.sequence++;
        }
    }
    return header.sequence;
}

/* The shared tallies are one more lane of rank 0's stream, whose end must count them. */
void reduction_finish(struct reduction *work)
{
    struct chunk_header header;
    struct cursor rest = work->chunks;
    for (const uint8_t *chunk; work->rank == 0 && (chunk = next_chunk(&rest, &header));) {
        if (!is_root_end(work, &header))
            continue;
        struct cursor whole = unpack(work, &header, chunk), counts = whole;
        uint64_t lanes = cursor_ending(&counts, &(struct ending){0});
        if (counts.failed)
            return;
        uint8_t number[VARINT_MAX_SIZE];
        struct bytes end = {0};
        bytes_append(&end, whole.at,
                     whole.left - counts.left - (size_t)(put_varint(number, lanes) - number));
        bytes_append_varint(&end, lanes + 1);
        bytes_append(&end, counts.at, counts.left);
        bytes_append_varint(&end, write_shared(work, (uint32_t)lanes));
        work->output.failed |= end.failed;
        write_chunk(work, header, cursor_over(end.data, end.size));
        bytes_free(&end);
    }
}

void reduction_free(struct reduction *work)
{
    size_t position = 0;
    for (struct local_file *file; (file = idmap_next(&work->files, &position)); free(file)) {
        for (struct shared_tally *tally; (tally = file->tallies); free(tally)) {
            file->tallies = tally->next;
            for (size_t depth = 0; depth < DEPTHS; depth++)
                bytes_free(&tally->packed[depth]);
        }
    }
    struct bytes *buffers[] = {&work->keys, &work->output, &work->content, &work->rows,
                               &work->encoded};
    for (size_t i = 0; i < sizeof buffers / sizeof(struct bytes *); i++)
        bytes_free(buffers[i]);
    idmap_free(&work->files);
    idmap_free(&work->by_id);
    idmap_free(&work->by_key);
    free(work->shared);
    free(work->workspace);
}
