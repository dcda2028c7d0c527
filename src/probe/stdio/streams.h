/* Follows the position of each of libc's streams on a descriptor. Macros such as getc move it
 * without any call, so bytes are counted by how far it has moved: the kernel's offset, which hooks
 * beneath libc's buffers keep, corrected by what the buffer holds. */
#pragma once

#include "probe/posix/posix.h"

#include <stdio.h>

enum {
    STREAM_IS_ON_DESCRIPTOR = 0x2000, /* among the flags of a FILE */
};

struct stream_state {
    struct trie_node node; /* its key is the FILE's address */
    uint64_t kernel_offset;
    uint64_t reported;           /* the position up to which bytes have been logged */
    uint16_t error;              /* of a system call within the running call */
    uint32_t epoch;              /* of the process that logged the bytes in the buffer */
    atomic_bool is_the_programs; /* rather than one that libc uses for itself */
    bool is_in_call, is_raced, is_mapped;
};

/* NULL unless the stream is on a file that is recorded. */
struct stream_state *stream_follow(FILE *stream, struct io_file **file);
void stream_forget(FILE *stream);

/* With the stream locked, around a call. The first logs what macros have moved. The second sets the
 * offset and length of a read or write. */
void stream_enter(struct stream_state *state, struct io_file *file, enum op_kind kind);
void stream_leave(struct stream_state *state, struct op *op);

/* The bytes that a failed call moved are an operation of their own, which takes no time. */
void log_part_before_failure(struct io_file *file, const struct op *op);

/* While set, libc's work for this thread is recorded by other means. */
void streams_set_ignored(bool are_ignored);

/* Does now what exit is about to, so that it is recorded. */
void streams_flush_at_exit(void);
