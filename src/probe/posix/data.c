/* The calls that move data, or the offset. */
#include "base/os/rawio.h"
#include "probe/books/waits.h"
#include "probe/posix/posix.h"
#include "probe/storage/appender.h"

#include <sys/uio.h>

static inline long transfer(const struct libc_call *call, struct descriptor *descriptor,
                            word offset, bool appends, struct op *op)
{
    struct movement movement;
    movement_begin(&movement, descriptor, (int64_t)offset, op->kind == OP_WRITE && appends);
    op->handle = handle_of_fd(descriptor->fd);
    op_start(call->real, op);
    long result = invoke(call);
    op_end(op, result < 0);
    op->length = result < 0 ? op->length : (uint64_t)result;
    movement_end(&movement, op);
    return meter_seen(op->kind, result);
}

long observe_transfer(const struct libc_call *call, enum op_kind kind, word fd, word buffer,
                      word size, word offset)
{
    struct descriptor *descriptor = descriptor_of((int)fd);
    struct io_file *file = descriptor->file;
    if (!file->number)
        return file_meter(file, kind,
                          file == &nameless_file && kind == OP_READ ? observe_receiving(call)
                                                                    : invoke(call));
    struct op op = {.kind = kind, .length = size};
    uint32_t number = file->number;
    long result = transfer(call, descriptor, offset, descriptor->appends, &op);
    /* While it blocked, another thread may have closed the descriptor and named many files. */
    if (file->number != number)
        file = file_for_lack_of_memory();
    op.flags |= alignment_flags(file->block_size, op.offset, buffer);
    io_log_inline(file, &op);
    return result;
}

/* The commonest call of all. After a system call every return is mispredicted, so this is inlined
 * whole, and passes on only the arguments that there are. */
__attribute__((always_inline)) static inline long
transfer_at(struct real *real, enum op_kind kind, word fd, word buffer, word size, word offset)
{
    const struct descriptor *descriptor = descriptor_of((int)fd);
    struct io_file *file = descriptor->file;
    libc_function *function = real_function(real);
    if (!file->number)
        return file_meter(file, kind, function(fd, buffer, size, offset));
    if (kind == OP_WRITE && descriptor->appends)
        return observe_transfer(&(struct libc_call){real, {fd, buffer, size, offset}}, kind, fd,
                                buffer, size, offset);
    struct op op = {.offset = offset,
                    .kind = kind,
                    .flags = alignment_flags(file->block_size, offset, buffer),
                    .handle = (uint32_t)fd + 1};
    op_start(real, &op);
    long result = function(fd, buffer, size, offset);
    op_end(&op, result < 0);
    op.length = result < 0 ? size : (uint64_t)result;
    io_log_inline(file, &op);
    return meter_seen(kind, result);
}

long observe_vector(const struct libc_call *call, enum op_kind kind, word fd, word vector,
                    word count, word offset, word flags)
{
    struct descriptor *descriptor = descriptor_of((int)fd);
    struct io_file *file = descriptor->file;
    if (!file->number)
        return file_meter(file, kind, invoke(call));
    struct op op = {.kind = kind};
    long result =
        transfer(call, descriptor, offset, descriptor->appends || flags & RWF_APPEND, &op);
    word addresses = 0;
    for (int i = 0; result > 0 && i < (int)count; i++)
        addresses |= (word)((const struct iovec *)vector)[i].iov_base;
    log_transfer(file, &op, addresses);
    return result;
}

long observe_splice(const struct libc_call *call, word from, word from_offset, word to,
                    word to_offset, word size)
{
    struct descriptor *sides[DIRECTIONS] = {descriptor_of((int)from), descriptor_of((int)to)};
    struct io_file *files[DIRECTIONS] = {sides[OP_READ]->file, sides[OP_WRITE]->file};
    const int64_t *offsets[DIRECTIONS] = {(const int64_t *)from_offset, (const int64_t *)to_offset};
    struct movement movements[DIRECTIONS];
    for (size_t way = 0; way < DIRECTIONS; way++)
        movement_begin(&movements[way], sides[way],
                       offsets[way] || !files[way]->number ? 0 : CURRENT_OFFSET, false);
    struct op both = op_begin(call->real, API_POSIX, OP_READ);
    long result = invoke(call);
    op_end(&both, result < 0);
    both.length = result < 0 ? size : (uint64_t)result;
    both.flags = files[OP_READ]->number && files[OP_WRITE]->number ? OP_IS_HALF : 0;
    for (size_t way = 0; way < DIRECTIONS; way++) {
        struct op op = both;
        op.kind = way;
        op.handle = handle_of_fd(sides[way]->fd);
        movement_end(&movements[way], &op);
        if (offsets[way] && result >= 0)
            op.offset = (uint64_t)(*offsets[way] - result);
        log_transfer(files[way], &op, 0);
        file_meter_left_out(files[way], LEFT_OUT_BYTES + way, result < 0 ? 0 : (uint64_t)result);
    }
    return result;
}

long observe_copy(const struct libc_call *call, word from, word from_offset, word to,
                  word to_offset, word size)
{
    long result = observe_splice(call, from, from_offset, to, to_offset, size);
    return meter_seen(OP_WRITE, meter_seen(OP_READ, result));
}

/* libc makes these calls by a way of its own. */
static long use_event(const struct libc_call *call, enum op_kind way)
{
    long result = invoke_int(call);
    meter_seen(way, result == 0 ? sizeof(uint64_t) : 0);
    return result;
}

long observe_seek(const struct libc_call *call, word fd)
{
    struct descriptor *descriptor = descriptor_of((int)fd);
    struct io_file *file = descriptor->file;
    if (!file->number)
        return invoke(call);
    struct movement movement;
    movement_join(&movement, descriptor);
    struct op op = op_begin(call->real, API_POSIX, OP_SEEK);
    long result = invoke(call);
    op_end(&op, result == -1);
    op.offset = result == -1 ? 0 : (uint64_t)result;
    movement_leave_at(&movement, result);
    log_on((int)fd, file, &op);
    return result;
}

// clang-format off
WRAP(read,            observe_transfer(call, OP_READ, a, b, c, CURRENT_OFFSET))
WRAP(__read,          observe_transfer(call, OP_READ, a, b, c, CURRENT_OFFSET))
WRAP(__read_chk,      observe_transfer(call, OP_READ, a, b, c, CURRENT_OFFSET))
WRAP_64(pread,        transfer_at(call->real, OP_READ, a, b, c, d))
WRAP(__pread64,       observe_transfer(call, OP_READ, a, b, c, d))
WRAP(__pread_chk,     observe_transfer(call, OP_READ, a, b, c, d))
WRAP(__pread64_chk,   observe_transfer(call, OP_READ, a, b, c, d))
WRAP(readv,           observe_vector(call, OP_READ, a, b, c, CURRENT_OFFSET, 0))
WRAP_64(preadv,       observe_vector(call, OP_READ, a, b, c, d, 0))
WRAP(preadv2,         observe_vector(call, OP_READ, a, b, c, d, e))
WRAP(preadv64v2,      observe_vector(call, OP_READ, a, b, c, d, e))

WRAP(write,           observe_transfer(call, OP_WRITE, a, b, c, CURRENT_OFFSET))
WRAP(__write,         observe_transfer(call, OP_WRITE, a, b, c, CURRENT_OFFSET))
WRAP_64(pwrite,       transfer_at(call->real, OP_WRITE, a, b, c, d))
WRAP(__pwrite64,      observe_transfer(call, OP_WRITE, a, b, c, d))
WRAP(writev,          observe_vector(call, OP_WRITE, a, b, c, CURRENT_OFFSET, 0))
WRAP_64(pwritev,      observe_vector(call, OP_WRITE, a, b, c, d, 0))
WRAP(pwritev2,        observe_vector(call, OP_WRITE, a, b, c, d, e))
WRAP(pwritev64v2,     observe_vector(call, OP_WRITE, a, b, c, d, e))

WRAP(copy_file_range, observe_copy(call, a, b, c, d, e))
WRAP(splice,          observe_splice(call, a, b, c, d, e))
WRAP_64(sendfile,     observe_copy(call, b, c, a, 0, d))

WRAP(eventfd_read,    use_event(call, OP_READ))
WRAP(eventfd_write,   use_event(call, OP_WRITE))

WRAP_64(lseek,        observe_seek(call, a))
WRAP(__lseek,         observe_seek(call, a))
// clang-format on
