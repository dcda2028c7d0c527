#include "storage/record/tally.h"

#include "base/range.h"

#include <errno.h>

enum {
    META_TIMER = DIRECTIONS,
    END_OF_FIELDS = 0xff,
    SHORTEST_WAIT_NS = 1000000, /* a free lock takes less, even across a network */
};

_Static_assert(TALLY_FETCHED < TALLY_VARIANTS && (int)OP_KIND_COUNT <= TALLY_OTHER_TIME &&
                   TALLY_META_TIME == TALLY_TIME + META_TIMER,
               "");

void tally_clear(struct tally *tally)
{
    memset(tally->fields, 0, sizeof tally->fields);
    frequent_clear(&tally->sizes);
    frequent_clear(&tally->strides);
}

/* Time that overlaps the thread's earlier operations, as asynchronous ones do, counts once. */
static inline void add_time(uint64_t *fields, unsigned timer, const struct op *op)
{
    uint64_t *busy_until = &fields[TALLY_BUSY_UNTIL + timer];
    uint64_t time = range_size((struct range){max_u64(op->start, *busy_until), op->end});
    fields[TALLY_TIME + timer] += op->flags & OP_IS_HALF ? time / 2 : time;
    *busy_until = max_u64(*busy_until, op->end);
}

static uint64_t earlier_of(uint64_t a, uint64_t b)
{
    return min_u64(a - 1, b - 1) + 1;
}

static inline void stamp(uint64_t *fields, enum op_kind kind, const struct op *op)
{
    fields[TALLY_FIRST_START + kind] = earlier_of(fields[TALLY_FIRST_START + kind], op->start);
    fields[TALLY_LAST_END + kind] = max_u64(fields[TALLY_LAST_END + kind], op->end);
}

static inline unsigned bucket_of(uint64_t size)
{
    static const uint64_t tops[SIZE_BUCKETS] = {100,     1 << 10,   10 << 10, 100 << 10,
                                                1 << 20, 4 << 20,   10 << 20, 100 << 20,
                                                1 << 30, UINT64_MAX};
    unsigned bucket = 0;
    while (size > tops[bucket])
        bucket++;
    return bucket;
}

/* For `count` calls that succeeded, and are like `op`. */
static void count_calls(uint64_t *fields, const struct op *op, uint64_t count)
{
    fields[TALLY_CALLS + op->kind] += count;
    if (op->variant > 0 && op->variant <= MAX_VARIANTS)
        fields[TALLY_VARIANTS + op->variant - 1] += count;
    fields[TALLY_APPROXIMATE] += op->flags & OP_IS_APPROXIMATE ? count : 0;
    if (!(op->flags & OP_IS_ASYNC))
        return;
    fields[TALLY_ASYNC_CALLS] += op->kind == OP_CLOSE ? 0 : count;
    fields[TALLY_LATE] += op->flags & OP_IS_LATE ? count : 0;
    if (op->kind < DIRECTIONS)
        fields[TALLY_ASYNC_TRANSFERS + op->kind] += count;
}

static void fold_inline_bytes(uint64_t *fields, const struct op *op)
{
    fields[TALLY_BYTES + op->kind] += op->length;
    fields[TALLY_INLINE_BYTES] += op->length;
    if (op->length > 0)
        fields[TALLY_MAX_BYTE + op->kind] =
            max_u64(fields[TALLY_MAX_BYTE + op->kind], op->offset + op->length - 1);
    if (is_format_api(op->api)) /* a sum that the library kept, and no call's */
        return;
    add_time(fields, op->kind, op);
    stamp(fields, op->kind, op);
}

static void fold_sizes(struct tally *tally, enum op_kind way, uint64_t size, uint64_t count)
{
    tally->fields[TALLY_BYTES + way] += size * count;
    tally->fields[TALLY_SIZES + way * SIZE_BUCKETS + bucket_of(size)] += count;
    if (size > 0)
        frequent_add(&tally->sizes, size, count);
}

/* Folds the run of like reads or writes that starts at `first`, and gives the operation after it.
 * The sums stay in registers meanwhile.
 *
 * Patterns are as Darshan defines them: the last byte starts as 0, and is -1 after nothing was read
 * at 0. */
static const struct op *fold_transfers(struct tally *tally, const struct op *first,
                                       const struct op *end)
{
    const enum op_kind way = first->kind;
    const unsigned halving = (first->flags & OP_IS_HALF) != 0;
    uint64_t *fields = tally->fields;
    uint64_t last_byte = fields[TALLY_LAST_BYTE + way], max_byte = fields[TALLY_MAX_BYTE + way];
    uint64_t busy_until = fields[TALLY_BUSY_UNTIL + way], longest = fields[TALLY_MAX_TIME + way];
    uint64_t time = 0, sequential = 0, consecutive = 0, off_word = 0, off_block = 0,
             start = first->start;
    const struct op *op = first, *same_size = first;
    for (; op < end && op->thread == first->thread && op->kind == way &&
           op->variant == first->variant && !op->error &&
           !((op->flags ^ first->flags) & OP_TRACED_FLAGS & ~OP_IS_UNTIMED);
         op++) {
        time += range_size((struct range){max_u64(op->start, busy_until), op->end}) >> halving;
        busy_until = max_u64(busy_until, op->end);
        start = min_u64(start, op->start);
        if (op->end - op->start > longest) {
            longest = op->end - op->start;
            fields[TALLY_MAX_TIME_SIZE + way] = op->length;
        }
        if (op->length != same_size->length) {
            fold_sizes(tally, way, same_size->length, (uint64_t)(op - same_size));
            same_size = op;
        }
        uint64_t stride = op->offset - last_byte - 1;
        bool is_ahead = (int64_t)op->offset > (int64_t)last_byte;
        sequential += is_ahead;
        consecutive += stride == 0;
        if (stride > 0 && is_ahead && last_byte != 0)
            frequent_add(&tally->strides, stride, 1);
        last_byte = op->offset + op->length - 1;
        max_byte = max_u64(max_byte, op->length ? last_byte : 0);
        off_word += (op->flags & OP_IS_OFF_WORD) != 0;
        off_block += (op->flags & OP_IS_OFF_BLOCK) != 0;
    }
    fold_sizes(tally, way, same_size->length, (uint64_t)(op - same_size));
    count_calls(fields, first, (uint64_t)(op - first));
    fields[TALLY_TIME + way] += time;
    fields[TALLY_SEQUENTIAL + way] += sequential;
    fields[TALLY_CONSECUTIVE + way] += consecutive;
    fields[TALLY_OFF_WORD] += off_word;
    fields[TALLY_OFF_BLOCK] += off_block;
    fields[TALLY_SWITCHES] += fields[TALLY_LAST_DIRECTION] == 2U - way;
    fields[TALLY_LAST_DIRECTION] = 1U + way;
    fields[TALLY_LAST_BYTE + way] = last_byte;
    fields[TALLY_MAX_BYTE + way] = max_byte;
    fields[TALLY_BUSY_UNTIL + way] = busy_until;
    fields[TALLY_MAX_TIME + way] = longest;
    stamp(fields, way, &(struct op){.start = start, .end = busy_until});
    return op;
}

static uint64_t lock_wait(const struct op *op)
{
    return op->kind == OP_LOCK && op->end - op->start >= SHORTEST_WAIT_NS ? op->end - op->start : 0;
}

static void fold_other(uint64_t *fields, const struct op *op)
{
    count_calls(fields, op, !(op->flags & OP_IS_INLINE));
    if (is_sync(op->kind) || op->kind < OP_MUNMAP)
        add_time(fields, is_sync(op->kind) ? OP_WRITE : META_TIMER, op);
    else
        fields[TALLY_OTHER_TIME] += op->end - op->start;
    if (is_sync(op->kind) && op->kind != OP_FLUSH)
        fields[TALLY_SYNC_TIME] += op->end - op->start;
    switch (op->kind) {
    case OP_LOCK:
        fields[TALLY_LOCK_WAIT] += lock_wait(op);
        break;
    case OP_MUNMAP:
        fields[op->variant == PAGES_MAPPED_IN ? TALLY_MAPPED_IN
               : op->variant == PAGES_FETCHED ? TALLY_FETCHED
                                              : TALLY_UNMAPPED_BYTES] += op->length;
        break;
    case OP_OPEN:
        fields[TALLY_MODE] = op->length ? op->length : fields[TALLY_MODE];
        fields[TALLY_LAST_BYTE + OP_READ] = fields[TALLY_LAST_BYTE + OP_WRITE] = 0;
        stamp(fields, OP_OPEN, op);
        break;
    case OP_DUP:
    case OP_FILENO:
    case OP_FDOPEN:
        stamp(fields, OP_OPEN, op);
        break;
    case OP_CLOSE:
        stamp(fields, OP_CLOSE, op);
        break;
    case OP_FLUSH:
        stamp(fields, OP_WRITE, op);
        break;
    case OP_MMAP:
        fields[TALLY_MAPPED_BYTES] += op->length;
        break;
    case OP_RENAME_TO:
        fields[TALLY_RENAMED_FROM] = fields[TALLY_RENAMED_FROM] ?: op->offset;
        break;
    default:
        break;
    }
}

void tally_fold(struct tally *tally, const struct op ops[], size_t count)
{
    uint64_t *fields = tally->fields;
    for (const struct op *op = ops; op < ops + count; op++) {
        if (op->thread != fields[TALLY_THREAD]) {
            memset(fields + TALLY_SHOWN_FIELDS, 0,
                   (TALLY_FIELDS - TALLY_SHOWN_FIELDS) * sizeof *fields);
            fields[TALLY_THREAD] = op->thread;
        }
        if (is_transfer(op) && !(op->flags & OP_IS_INLINE)) {
            op = fold_transfers(tally, op, ops + count) - 1;
        } else if (is_transfer(op)) {
            fields[TALLY_APPROXIMATE] += (op->flags & OP_IS_APPROXIMATE) != 0;
            fold_inline_bytes(fields, op);
        } else if (op->flags & OP_IS_UNFINISHED) {
            fields[TALLY_UNFINISHED]++;
        } else if (op->error) {
            fields[TALLY_FAILURES]++;
            fields[TALLY_LOCK_WAIT] += op->error == EINTR ? lock_wait(op) : 0;
            fields[TALLY_FAILED_TIME] += (op->end - op->start) >> ((op->flags & OP_IS_HALF) != 0);
        } else if (op->kind < OP_KIND_COUNT) {
            fold_other(fields, op);
        }
    }
}

static bool is_moment(size_t field)
{
    return field >= TALLY_FIRST_START && field < TALLY_THREAD;
}

uint8_t *tally_pack(const struct tally *tally, bool goes_on, uint8_t *out)
{
    uint64_t moment = 0;
    for (size_t field = 0; field < (goes_on ? TALLY_FIELDS : TALLY_SHOWN_FIELDS); field++) {
        uint64_t value = tally->fields[field];
        if (!value)
            continue;
        *out++ = (uint8_t)field;
        out = put_varint(out, is_moment(field) ? zigzag(value - moment) : value);
        moment = is_moment(field) ? value : moment;
    }
    *out++ = END_OF_FIELDS;
    return frequent_pack(&tally->strides, frequent_pack(&tally->sizes, out));
}

/* `takes_size` carries, for each direction, whether the longest time came from this tally. */
static inline void merge_field(uint64_t *fields, size_t field, uint64_t value, bool takes_size[])
{
    if (field < TALLY_MODE) {
        fields[field] += value;
    } else if (field == TALLY_RENAMED_FROM) {
        fields[field] = fields[field] ?: value;
    } else if (field - TALLY_MAX_TIME < DIRECTIONS) {
        takes_size[field - TALLY_MAX_TIME] = value > fields[field];
        fields[field + DIRECTIONS] = value > fields[field] ? 0 : fields[field + DIRECTIONS];
        fields[field] = max_u64(fields[field], value);
    } else if (field - TALLY_MAX_TIME_SIZE < DIRECTIONS) {
        fields[field] = takes_size[field - TALLY_MAX_TIME_SIZE] ? value : fields[field];
    } else if (field >= TALLY_FIRST_START && field < TALLY_LAST_END) {
        fields[field] = earlier_of(fields[field], value);
    } else if (field < TALLY_FIELDS) {
        fields[field] = field == TALLY_MODE ? value : max_u64(fields[field], value);
    }
}

bool tally_add(struct tally *tally, struct cursor packed, uint64_t shift, bool frequencies)
{
    uint64_t moment = 0;
    bool takes_size[DIRECTIONS] = {false, false};
    for (size_t field; (field = cursor_uint(&packed, 1)) != END_OF_FIELDS && !packed.failed;) {
        uint64_t value = cursor_varint(&packed);
        if (is_moment(field)) {
            moment += unzigzag(value);
            value = max_u64(moment + shift, 1);
        }
        merge_field(tally->fields, field, value, takes_size);
    }
    struct cursor rest = packed; /* which leaves the first in registers */
    frequent_unpack(frequencies ? &tally->sizes : NULL, &rest);
    frequent_unpack(frequencies ? &tally->strides : NULL, &rest);
    return !rest.failed;
}

void tally_add_counts(uint64_t fields[TALLY_FIRST_START], struct cursor packed)
{
    bool takes_size[DIRECTIONS] = {false, false};
    for (size_t field; (field = cursor_uint(&packed, 1)) < TALLY_FIRST_START && !packed.failed;)
        merge_field(fields, field, cursor_varint(&packed), takes_size);
}

bool tally_unpack(struct tally *tally, struct cursor packed)
{
    tally_clear(tally);
    return tally_add(tally, packed, 0, true);
}

bool tally_has_success(const struct tally *tally)
{
    uint64_t any = tally_bytes(tally);
    for (size_t kind = 0; kind < OP_KIND_COUNT; kind++)
        any |= tally->fields[TALLY_CALLS + kind];
    return any;
}
