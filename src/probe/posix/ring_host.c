#include "probe/posix/ring_host.h"

#include "probe/core/private_stack.h"
#include "probe/posix/posix.h"
#include "probe/storage/catalog.h"
#include "probe/storage/paths.h"

#include <sys/uio.h>

/* The kernel copies as far as it can, and raises no signal. */
static size_t copy_from(uint64_t address, void *data, size_t size)
{
    struct iovec to = {data, size}, from = {(void *)address, size};
    long copied = KERNEL(process_vm_readv, getpid(), (uintptr_t)&to, 1, (uintptr_t)&from, 1, 0);
    return copied < 0 ? 0 : (size_t)copied;
}

/* The kernel writes the rings, which no race detector knows. */
__attribute__((no_sanitize("thread"))) static bool peek(struct uring *ring, uint64_t address,
                                                        void *data, size_t size, bool is_in_rings)
{
    if (!is_in_rings || ((struct own_ring *)ring)->may_be_unmapped)
        return copy_from(address, memset(data, 0, size), size) == size;
    for (size_t i = 0; i < size / sizeof(uint32_t); i++)
        memcpy((uint32_t *)data + i,
               &(uint32_t){__atomic_load_n((const uint32_t *)address + i, __ATOMIC_ACQUIRE)},
               sizeof(uint32_t));
    return true;
}

static void *file_open_as(struct uring *ring, int fd, struct op *transfer)
{
    (void)ring;
    struct descriptor *descriptor = descriptor_of(fd);
    struct io_file *file = descriptor->file;
    bool appends = transfer && transfer->kind == OP_WRITE && descriptor->appends;
    if (transfer && file->number && (appends || transfer->offset == UINT64_MAX)) {
        descriptor_share(descriptor);
        transfer->offset = appends ? descriptor_size(descriptor) : descriptor_offset(descriptor);
        transfer->flags |= OP_IS_APPROXIMATE;
    }
    return file == &nameless_file ? NULL : file;
}

static void *file_with_path(struct uring *ring, int folder, uint64_t address)
{
    (void)ring;
    char *path = scratch_take();
    if (!path)
        return file_for_lack_of_memory();
    size_t size = copy_from(address, path, PATH_MAX);
    struct io_file *file = !memchr(path, 0, size) ? NULL
                           : *path                ? file_at(folder, path)
                                                  : descriptor_of(folder)->file;
    scratch_give_back(path);
    return file;
}

static void hold(void *file)
{
    file_hold(file);
}

static void release(void *file)
{
    file_release(file);
}

static void forget_descriptor(struct uring *ring, int fd)
{
    (void)ring;
    descriptor_forget(fd);
}

static void log_op(struct uring *ring, void *file, void *other, struct op op, const char *function)
{
    (void)ring;
    op.function = symbol_number(NAMES_FUNCTION, function);
    if (is_transfer(&op))
        file_meter_left_out(file, LEFT_OUT_BYTES + op.kind, op.length);
    if (op.kind == OP_LINK && other)
        op.length = catalog_refer_to(other);
    if (op.kind == OP_RENAME_FROM)
        log_rename(file, other && !op.error ? other : &excluded_file, op);
    else if (op.kind < DIRECTIONS)
        log_transfer(file, &op, 0);
    else
        io_log(file, &op);
}

static void meter(struct uring *ring, enum meter which, uint64_t amount)
{
    (void)ring;
    meter_add(which, amount);
}

const struct uring_host own_ring_host = {peek,    file_open_as,      file_with_path, hold,
                                         release, forget_descriptor, log_op,         meter};
