#include "probe/posix/async.h"

#include "probe/core/core.h"
#include "probe/posix/posix.h"

#include <aio.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <sys/uio.h>

/* Kept by the address of its control block, which the program will use again. */
struct request {
    struct trie_node node;
    _Atomic uint32_t pending_in; /* an epoch, since a forked child inherits no requests */
    struct io_file *file;
    word address;
    struct op op;
};

static struct trie requests;

static void conclude(struct request *request, int64_t result, uint16_t flags)
{
    uint32_t epoch = probe_epoch();
    if (!request || !epoch)
        return;
    struct request copy = *request; /* once it is claimed, another thread may reuse it */
    if (!atomic_compare_exchange_strong(&request->pending_in, &epoch, 0))
        return;
    meter_add(METER_IN_FLIGHT, -1);
    struct op *op = &copy.op;
    op->end = ticks_now();
    op->flags |= flags;
    op->error = result < 0 ? (uint16_t)-result : 0;
    op->length = result < 0 || flags ? op->length : (uint64_t)result;
    log_transfer(copy.file, op, copy.address);
}

static void abandon(void *request, void *unused)
{
    (void)unused;
    conclude(request, 0, OP_IS_UNFINISHED);
}

/* Before the call, since another thread may learn of the completion before it returns. */
static void submit(struct real *real, const void *block, enum op_kind kind, int fd, word address,
                   uint64_t size, uint64_t offset)
{
    const struct descriptor *descriptor = descriptor_of(fd);
    struct io_file *file = descriptor->file;
    abandon(trie_find(&requests, (word)block), NULL);
    if (!file->number) {
        file_meter_left_out(file, LEFT_OUT_BYTES + kind % DIRECTIONS, size);
        return;
    }
    struct request *request = trie_get(&requests, (word)block, sizeof *request);
    if (!request) {
        probe_lacks_memory();
        return;
    }
    probe_begin();
    bool appends = kind == OP_WRITE && descriptor->appends;
    file_release(request->file);
    request->file = file_hold(file);
    request->address = address;
    request->op = op_instant(real, API_POSIX, kind);
    request->op.handle = handle_of_fd(fd);
    request->op.flags = OP_IS_ASYNC | (appends ? OP_IS_APPROXIMATE : 0);
    request->op.offset = appends ? descriptor_size(descriptor) : offset;
    request->op.length = size;
    meter_add(METER_IN_FLIGHT, 1);
    request->pending_in = probe_epoch();
}

void async_log_unfinished(void)
{
    trie_each(&requests, abandon, NULL);
}

/* glibc sets the result, and then the error. aio_error itself would take its lock. */
static void poll_block(const struct aiocb *block)
{
    struct request *request = block ? trie_find(&requests, (word)block) : NULL;
    int error = request ? __atomic_load_n(&block->__error_code, __ATOMIC_ACQUIRE) : EINPROGRESS;
    if (error != EINPROGRESS)
        conclude(request, error ? -error : block->__return_value, 0);
}

static void submit_block(struct real *real, const struct aiocb *block, enum op_kind kind)
{
    bool has_data = kind <= OP_WRITE;
    poll_block(block);
    if (has_data) /* libc's threads make plain calls of these */
        meter_seen(kind, (long)block->aio_nbytes);
    submit(real, block, kind, block->aio_fildes, has_data ? (word)block->aio_buf : 0,
           has_data ? block->aio_nbytes : 0, has_data ? (uint64_t)block->aio_offset : 0);
}

static long start_one(const struct libc_call *call, enum op_kind kind, word block)
{
    submit_block(call->real, (const struct aiocb *)block, kind);
    long result = invoke_int(call);
    if (result < 0)
        conclude(trie_find(&requests, block), -errno, 0);
    return result;
}

static long ask_about(const struct libc_call *call, const word blocks[], word count)
{
    long result = invoke(call);
    for (int i = 0; i < (int)count; i++)
        poll_block((const struct aiocb *)blocks[i]);
    return result;
}

static long start_list(const struct libc_call *call, word mode, word list, word count)
{
    const struct aiocb *const *blocks = (const struct aiocb *const *)list;
    if ((int)mode != LIO_WAIT && (int)mode != LIO_NOWAIT)
        return invoke(call);
    for (int i = 0; i < (int)count; i++)
        if (blocks[i] && blocks[i]->aio_lio_opcode != LIO_NOP)
            submit_block(call->real, blocks[i],
                         blocks[i]->aio_lio_opcode == LIO_READ ? OP_READ : OP_WRITE);
    /* Without waiting, the blocks may be the program's to free as soon as they complete. */
    return (int)mode == LIO_WAIT ? ask_about(call, (const word *)list, count) : invoke(call);
}

static void submit_to_kernel(struct real *real, const struct iocb *block)
{
    static const uint8_t kinds[] = {
        [IOCB_CMD_PREAD] = 1 + OP_READ,  [IOCB_CMD_PWRITE] = 1 + OP_WRITE,
        [IOCB_CMD_FSYNC] = 1 + OP_FSYNC, [IOCB_CMD_FDSYNC] = 1 + OP_FDSYNC,
        [IOCB_CMD_PREADV] = 1 + OP_READ, [IOCB_CMD_PWRITEV] = 1 + OP_WRITE};
    unsigned command = block->aio_lio_opcode;
    if (command >= sizeof kinds || !kinds[command])
        return;
    bool is_vector = command >= IOCB_CMD_PREADV;
    submit(real, block, kinds[command] - 1, (int)block->aio_fildes, is_vector ? 0 : block->aio_buf,
           is_vector ? 0 : block->aio_nbytes, (uint64_t)block->aio_offset);
}

long observe_kernel_submit(const struct libc_call *call, word count, word blocks)
{
    const struct iocb *const *list = (const struct iocb *const *)blocks;
    long given = 0;
    for (; list && given < (long)count && list[given]; given++)
        submit_to_kernel(call->real, list[given]);
    long accepted = invoke(call);
    if (accepted < 0 && given > 0)
        conclude(trie_find(&requests, (word)list[0]), -errno, 0);
    for (long i = accepted < 0 ? 1 : accepted; i < given; i++) {
        struct request *refused = trie_find(&requests, (word)list[i]);
        if (refused && atomic_exchange(&refused->pending_in, 0))
            meter_add(METER_IN_FLIGHT, -1);
    }
    return accepted;
}

long observe_kernel_events(const struct libc_call *call, word events)
{
    long count = invoke(call);
    const struct io_event *event = (const struct io_event *)events;
    for (long i = 0; i < count; i++)
        conclude(trie_find(&requests, event[i].obj), event[i].res, 0);
    return count;
}

// clang-format off
WRAP_64(aio_read,    start_one(call, OP_READ, a))
WRAP_64(aio_write,   start_one(call, OP_WRITE, a))
WRAP_64(aio_fsync,   start_one(call, (int)a == O_DSYNC ? OP_FDSYNC : OP_FSYNC, b))
WRAP_64(lio_listio,  start_list(call, a, b, c))
WRAP_64(aio_error,   ask_about(call, call->arguments, 1))
WRAP_64(aio_return,  ask_about(call, call->arguments, 1))
WRAP_64(aio_cancel,  ask_about(call, call->arguments + 1, 1))
WRAP_64(aio_suspend, ask_about(call, (const word *)a, b))
// clang-format on
