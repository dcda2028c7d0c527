/* The observers of POSIX calls. Each makes the call, records it and gives its result, so that
 * libc's functions and `syscall` can share them. */
#pragma once

#include "probe/storage/offsets.h"
#include "probe/storage/operation.h"

enum {
    SYMBOLIC = -1,
};

/* Logs a read or write whose offset and length are set. */
static inline void log_transfer(struct io_file *file, struct op *op, word address)
{
    op->flags |= alignment_flags(file->block_size, op->offset, address);
    io_log(file, op);
}

/* Logs an operation on a descriptor, which is negative if there is none. */
static inline void log_on(long fd, struct io_file *file, struct op *op)
{
    op->handle = handle_of_fd(fd);
    io_log(file, op);
}

/* The file that a finished call named. Only then is the path known to be readable. */
struct io_file *file_of_call(word folder, word path, const struct op *op);
/* The same for a call that opened `fd`, unless it failed; the descriptor is entered. */
struct io_file *file_opened(int fd, word folder, word path, int flags, const struct op *op);

long observe_open(const struct libc_call *call, word folder, word path, word flags, word mode);
long observe_open_how(const struct libc_call *call, word folder, word path, word how);
long observe_close(const struct libc_call *call, word fd);
long observe_close_range(const struct libc_call *call, word first, word last, word flags);
/* `target` is -1 where the kernel chooses. */
long observe_dup(const struct libc_call *call, word fd, word target);
long observe_fcntl(const struct libc_call *call, word fd, word command, word argument);

long observe_transfer(const struct libc_call *call, enum op_kind kind, word fd, word buffer,
                      word size, word offset);
long observe_vector(const struct libc_call *call, enum op_kind kind, word fd, word vector,
                    word count, word offset, word flags);
/* Each offset is the address of one, or 0. */
long observe_copy(const struct libc_call *call, word from, word from_offset, word to,
                  word to_offset, word size);
/* The kernel does not count the bytes of a splice. */
long observe_splice(const struct libc_call *call, word from, word from_offset, word to,
                    word to_offset, word size);
long observe_seek(const struct libc_call *call, word fd);

long observe_fd(const struct libc_call *call, enum op_kind kind, word fd, word offset, word length);
/* An empty path stands for the descriptor itself. */
long observe_path(const struct libc_call *call, enum op_kind kind, word folder, word path,
                  word length);
long observe_rename(const struct libc_call *call, word from_folder, word from, word to_folder,
                    word to);
/* `from_folder` is SYMBOLIC for the text of a symbolic link. */
long observe_link(const struct libc_call *call, word from_folder, word from, word to_folder,
                  word to);
/* `op` is of the kind OP_RENAME_FROM. */
void log_rename(struct io_file *source, struct io_file *target, struct op op);
