#include "storage/record/trace.h"

enum column {
    COLUMN_WHAT,
    COLUMN_ERROR,
    COLUMN_FILE,
    COLUMN_THREAD,
    COLUMN_CALL,
    COLUMN_PARENT_CALL,
    COLUMN_LENGTH,
    COLUMN_OFFSET,
    COLUMN_DURATION,
    COLUMN_START,
    COLUMN_HANDLE,
    COLUMN_FUNCTION,
    COLUMN_STACK,
};

/* Inlined with a constant column, these two make a tight loop for each. */
__attribute__((always_inline)) static inline uint64_t
residual(enum column column, const struct op *op, const struct op *before)
{
    switch (column) {
    case COLUMN_WHAT:
        return op->kind | (op->api & 7) << 5 | (op->flags & OP_TRACED_FLAGS) << 8 |
               op->variant << 16 | (uint64_t)op->parent << 24 | (uint64_t)(op->api >> 3) << 32;
    case COLUMN_ERROR:
        return op->error;
    case COLUMN_FILE:
        return zigzag((uint64_t)op->file - before->file);
    case COLUMN_THREAD:
        return zigzag((uint64_t)op->thread - before->thread);
    case COLUMN_CALL:
        return op->call;
    case COLUMN_PARENT_CALL:
        return op->parent_call;
    case COLUMN_LENGTH:
        return op->length;
    case COLUMN_OFFSET:
        return zigzag(op->offset -
                      (op->file == before->file ? before->offset + before->length : 0));
    case COLUMN_DURATION:
        return op->end - op->start;
    case COLUMN_HANDLE:
        return op->handle;
    case COLUMN_FUNCTION:
        return op->function;
    case COLUMN_STACK:
        return op->stack;
    default:
        return zigzag(op->start - before->end);
    }
}

/* Columns come in order, so `end` holds the duration until the start is known. */
__attribute__((always_inline)) static inline void restore(enum column column, struct op *op,
                                                          const struct op *before, uint64_t value)
{
    switch (column) {
    case COLUMN_WHAT:
        *op = (struct op){.kind = value & 31,
                          .api = (value >> 5 & 7) | (value >> 32 & 31) << 3,
                          .flags = value >> 8 & OP_TRACED_FLAGS,
                          .variant = value >> 16 & 0xff,
                          .parent = value >> 24 & 0xff};
        break;
    case COLUMN_ERROR:
        op->error = (uint16_t)value;
        break;
    case COLUMN_FILE:
        op->file = (uint32_t)(before->file + unzigzag(value));
        break;
    case COLUMN_THREAD:
        op->thread = (uint32_t)(before->thread + unzigzag(value));
        break;
    case COLUMN_CALL:
        op->call = (uint32_t)value;
        break;
    case COLUMN_PARENT_CALL:
        op->parent_call = (uint32_t)value;
        break;
    case COLUMN_LENGTH:
        op->length = value;
        break;
    case COLUMN_OFFSET:
        op->offset =
            unzigzag(value) + (op->file == before->file ? before->offset + before->length : 0);
        break;
    case COLUMN_DURATION:
        op->end = value;
        break;
    case COLUMN_HANDLE:
        op->handle = (uint32_t)value;
        break;
    case COLUMN_FUNCTION:
        op->function = (uint16_t)value;
        break;
    case COLUMN_STACK:
        op->stack = (uint16_t)value;
        break;
    default:
        op->start = before->end + unzigzag(value);
        op->end += op->start;
    }
}

static const struct op nothing;

/* The first value has nothing to predict it, so it stands apart. `bits` and `common` are the OR and
 * the AND of the others. */
static uint8_t *put_planes(const uint64_t *restrict values, size_t count, uint64_t bits,
                           uint64_t common, uint8_t *restrict out)
{
    uint8_t *planes = out++;
    out = put_varint(put_varint(out, values[0]), count > 1 ? common : 0);
    *planes = 0;
    for (unsigned plane = 0; count > 1 && plane < 8; plane++) {
        if (!((bits ^ common) >> 8 * plane & 0xff))
            continue;
        *planes |= 1 << plane;
        for (size_t i = 1; i < count; i++)
            out[i - 1] = (uint8_t)(values[i] >> 8 * plane);
        out += count - 1;
    }
    return out;
}

/* Which bits of each field differ anywhere. The compiler makes this a loop over vectors. */
static struct op varying_bits(const struct op ops[], size_t count)
{
    enum {
        WORDS = sizeof *ops / sizeof(uint64_t)
    };
    uint64_t first[WORDS], bits[WORDS] = {0};
    memcpy(first, ops, sizeof first);
    for (size_t i = 1; i < count; i++) {
        uint64_t words[WORDS];
        memcpy(words, &ops[i], sizeof words);
        for (size_t k = 0; k < WORDS; k++)
            bits[k] |= words[k] ^ first[k];
    }
    struct op varying;
    memcpy(&varying, bits, sizeof varying);
    return varying;
}

size_t trace_encode(const struct op ops[], size_t count, struct trace_workspace *workspace,
                    uint8_t *out)
{
    uint64_t *values = workspace->column;
    uint8_t *at = put_varint(put_varint(out, count), TRACE_COLUMNS);
    struct op varying = varying_bits(ops, count);
#pragma GCC unroll 13
    for (unsigned column = 0; column < TRACE_COLUMNS; column++) {
        /* Most columns are often constant, and one residual then stands for all. */
        bool is_constant = (column <= COLUMN_LENGTH || column >= COLUMN_HANDLE) &&
                           residual(column, &varying, &nothing) == 0;
        size_t examined = is_constant && count > 2 ? 2 : count;
        uint64_t bits = 0, common = UINT64_MAX;
        values[0] = residual(column, &ops[0], &nothing);
        for (size_t i = 1; i < examined; i++) {
            values[i] = residual(column, &ops[i], &ops[i - 1]);
            bits |= values[i];
            common &= values[i];
        }
        at = put_planes(values, count, bits, common, at);
    }
    return (size_t)(at - out);
}

/* Returns false, with nothing in `values`, if all are 0 and `may_skip`. */
static bool take_planes(struct cursor *content, uint64_t *restrict values, size_t count,
                        bool may_skip)
{
    uint64_t planes = cursor_uint(content, 1);
    values[0] = cursor_varint(content);
    uint64_t common = cursor_varint(content);
    if (may_skip && !(planes | values[0] | common))
        return false;
    for (size_t i = 1; i < count; i++)
        values[i] = common;
    for (unsigned plane = 0; plane < 8; plane++) {
        const uint8_t *bytes = planes >> plane & 1 ? cursor_take(content, count - 1) : NULL;
        for (size_t i = 1; bytes && i < count; i++)
            values[i] |= (uint64_t)bytes[i - 1] << 8 * plane;
    }
    return true;
}

size_t trace_decode(struct cursor content, struct trace_workspace *workspace,
                    struct op ops[TRACE_CHUNK_OPS])
{
    uint64_t count = cursor_varint(&content), columns = cursor_varint(&content);
    if (count == 0 || count > TRACE_CHUNK_OPS || columns < FORMAT_1_TRACE_COLUMNS)
        return 0;
#pragma GCC unroll 13
    for (unsigned column = 0; column < TRACE_COLUMNS; column++) {
        if (column >= columns)
            break;
        /* The first column clears the operations, so most fields that are all 0 need no pass. */
        bool may_skip = column != COLUMN_WHAT && column != COLUMN_OFFSET && column != COLUMN_START;
        if (!take_planes(&content, workspace->column, count, may_skip))
            continue;
        for (size_t i = 0; i < count; i++)
            restore(column, &ops[i], i ? &ops[i - 1] : &nothing, workspace->column[i]);
    }
    return content.failed ? 0 : count;
}

bool trace_has_unknown_columns(struct cursor content)
{
    cursor_varint(&content);
    return cursor_varint(&content) > TRACE_COLUMNS;
}
