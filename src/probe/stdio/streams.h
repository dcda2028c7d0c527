/* Follows the position of each of libc's streams on a descriptor. Macros such as getc move it
 * without any call, so bytes are counted by how far it has moved: the kernel's offset, which hooks
 * beneath libc's buffers keep, corrected by what the buffer holds. */
#pragma once

#include "base/range.h"
#include "probe/core/core.h"
#include "probe/posix/posix.h"

#include <stdio.h>

enum {
    /* These are among the flags of a FILE, as they have been since glibc 2.1. */
    STREAM_IS_IN_BACKUP = 0x100,
    STREAM_IS_PUTTING = 0x800,
    STREAM_IS_ON_DESCRIPTOR = 0x2000,

    RECENT_STREAMS = 16,
};

struct stream_state {
    struct trie_node node; /* its key is the FILE's address */
    uint64_t kernel_offset;
    uint64_t reported;           /* the position up to which bytes have been logged */
    uint64_t bypassed;           /* by another library, which moves no FILE */
    uint16_t error;              /* of a system call within the running call */
    uint32_t epoch;              /* of the process that logged the bytes in the buffer */
    atomic_bool is_the_programs; /* rather than one that libc uses for itself */
    bool is_in_call, is_raced, is_mapped;
    uint64_t left_buffer_at; /* when the running call first reached the kernel, or 0 */
    struct burst {
        uint64_t timed_at;
        const void *thread;
        uint16_t quick_readings, untimed_left;
    } burst;
};

extern struct stream_state *_Atomic recent_streams[RECENT_STREAMS];
/* While set, libc's work for this thread is recorded by other means. */
extern __thread bool streams_are_ignored;

struct stream_state *stream_look_up(FILE *stream, struct io_file **file);
/* Once: for the streams of popen, whose bytes must be metered. */
void streams_hook_kind_of(const FILE *stream);
void stream_forget(FILE *stream);
void stream_log_inline_bytes(struct stream_state *state, struct io_file *file);
void stream_start_buffer(struct stream_state *state);

static inline FILE *stream_of(const struct stream_state *state)
{
    return (FILE *)state->node.key;
}

static inline struct stream_state *_Atomic *recent_stream_at(const FILE *stream)
{
    return &recent_streams[(word)stream * 0x9e3779b97f4a7c15 >> 32 & (RECENT_STREAMS - 1)];
}

/* NULL unless the stream is on a file that is recorded. */
static inline struct stream_state *stream_follow(FILE *stream, struct io_file **file)
{
    struct stream_state *state = *recent_stream_at(stream);
    if (!state || stream_of(state) != stream || !state->is_the_programs || state->is_mapped ||
        streams_are_ignored || !(stream->_flags & STREAM_IS_ON_DESCRIPTOR))
        return stream_look_up(stream, file);
    *file = descriptor_of(stream->_fileno)->file;
    return (*file)->number ? state : stream_look_up(stream, file);
}

static inline bool is_putting(const FILE *stream)
{
    return stream->_flags & STREAM_IS_PUTTING;
}

static inline uint64_t position_of(const struct stream_state *state)
{
    const FILE *stream = stream_of(state);
    if (is_putting(stream))
        return state->kernel_offset + (uint64_t)(stream->_IO_write_ptr - stream->_IO_read_end);
    /* After an ungetc, the buffer waits behind the bytes that were pushed back. */
    ptrdiff_t waiting =
        stream->_flags & STREAM_IS_IN_BACKUP ? stream->_IO_save_end - stream->_IO_save_base : 0;
    return state->kernel_offset - (uint64_t)(stream->_IO_read_end - stream->_IO_read_ptr + waiting);
}

/* Bytes count once, even if they are pushed back and read again. */
static inline void take_moved_bytes(struct stream_state *state, uint64_t position, struct op *op)
{
    int64_t moved = (int64_t)(position - state->reported);
    op->length = moved > 0 ? (uint64_t)moved : 0;
    op->offset = max_u64(position, op->length) - op->length;
    op->flags |= state->is_raced ? OP_IS_APPROXIMATE : 0;
    state->reported += op->length;
}

/* With the stream locked, before a call: logs what macros have moved. A write's offset is given
 * before it reaches the kernel, so it is asked for as the buffer starts. */
static inline void stream_enter(struct stream_state *state, struct io_file *file, enum op_kind kind)
{
    const FILE *stream = stream_of(state);
    if (position_of(state) != state->reported)
        stream_log_inline_bytes(state, file);
    if (kind == OP_WRITE && stream->_IO_write_ptr == stream->_IO_write_base && stream->_mode <= 0)
        stream_start_buffer(state);
    state->error = 0;
    state->is_in_call = true;
    state->left_buffer_at = 0;
}

/* After it: sets the offset and length of a read or write. */
static inline void stream_leave(struct stream_state *state, struct op *op)
{
    const FILE *stream = stream_of(state);
    uint64_t position = position_of(state);
    state->is_in_call = false;
    op->offset = position;
    if (op->kind < DIRECTIONS)
        take_moved_bytes(state, position, op);
    /* A seek skips bytes, and a failed write drops them. */
    if (op->kind != OP_READ)
        state->reported = position;
    if (op->kind == OP_WRITE && !state->epoch && stream->_IO_write_ptr > stream->_IO_write_base)
        state->epoch = probe_begin();
}

/* The bytes that a failed call moved are an operation of their own, which takes no time. */
void log_part_before_failure(struct io_file *file, struct op op);

/* Does now what exit is about to, so that it is recorded. */
void streams_flush_at_exit(void);
