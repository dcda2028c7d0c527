#include "probe/posix/locks.h"

#include "probe/posix/posix.h"

/* A length of 0 reaches to the end of the file. */
static void set_range(struct op *op, struct descriptor *descriptor, int whence, int64_t start,
                      int64_t length)
{
    uint64_t origin = whence == SEEK_CUR   ? offset_now(descriptor)
                      : whence == SEEK_END ? descriptor_size(descriptor)
                                           : 0;
    op->offset = origin + (uint64_t)start + (uint64_t)(length < 0 ? length : 0);
    op->length = length < 0 ? -(uint64_t)length : (uint64_t)length;
}

long observe_record_lock(const struct libc_call *call, word fd, int command, word lock)
{
    struct descriptor *descriptor = descriptor_of((int)fd);
    struct io_file *file = descriptor->file;
    if (command == F_GETLK || command == F_OFD_GETLK || !file->number)
        return observe_fd(call, OP_INQUIRE, fd, 0, 0);
    struct op op = {.kind = OP_LOCK};
    long result = invoke_timed(call, &op);
    const struct flock *asked = (const struct flock *)lock;
    if (op.error != EFAULT && op.error != EBADF && asked) {
        op.variant = variant_of_record_lock(asked);
        set_range(&op, descriptor, asked->l_whence, asked->l_start, asked->l_len);
    }
    log_on((int)fd, file, &op);
    return result;
}

long observe_flock(const struct libc_call *call, word fd, word operation)
{
    struct op op = {.kind = OP_LOCK, .variant = variant_of_flock(operation)};
    long result = invoke_timed(call, &op);
    log_on((int)fd, descriptor_of((int)fd)->file, &op);
    return result;
}

static long lock_section(const struct libc_call *call, word fd, int command, word length)
{
    struct descriptor *descriptor = descriptor_of((int)fd);
    struct io_file *file = descriptor->file;
    if (command == F_TEST || !file->number)
        return observe_fd(call, OP_INQUIRE, fd, 0, 0);
    struct op op = {.kind = OP_LOCK,
                    .variant = command == F_ULOCK ? LOCK_IS_RELEASED : LOCK_IS_EXCLUSIVE};
    set_range(&op, descriptor, SEEK_CUR, 0, (int64_t)length);
    long result = invoke_timed(call, &op);
    log_on((int)fd, file, &op);
    return result;
}

// clang-format off
WRAP(flock,    observe_flock(call, a, b))
WRAP_64(lockf, lock_section(call, a, (int)b, c))
// clang-format on
