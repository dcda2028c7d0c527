/* The calls on a file's name, size and state, and on folders. */
#include "probe/posix/posix.h"
#include "probe/storage/catalog.h"
#include "probe/storage/working_folder.h"

#include <dirent.h>
#include <fcntl.h>

long observe_fd(const struct libc_call *call, enum op_kind kind, word fd, word offset, word length)
{
    struct io_file *file = descriptor_of((int)fd)->file;
    if (!file->number)
        return invoke(call);
    struct op op = {.kind = kind, .offset = offset, .length = length};
    long result = invoke_timed(call, &op);
    log_on((int)fd, file, &op);
    return result;
}

long observe_path(const struct libc_call *call, enum op_kind kind, word folder, word path,
                  word length)
{
    struct op op = {.kind = kind, .length = length};
    long result = invoke_timed(call, &op);
    struct io_file *file = file_of_call(folder, path, &op);
    bool is_on_folder = file->number && !(path && *(const char *)path);
    log_on(is_on_folder ? (int)folder : -1, file, &op);
    return result;
}

long observe_link(const struct libc_call *call, word from_folder, word from, word to_folder,
                  word to)
{
    struct op op = {.kind = OP_LINK};
    long result = invoke_timed(call, &op);
    struct io_file *link = file_of_call(to_folder, to, &op);
    if (link->number && !op.error)
        op.length =
            catalog_refer_to((int)from_folder == SYMBOLIC ? file_named((const char *)from)
                                                          : file_of_call(from_folder, from, &op));
    io_log(link, &op);
    return result;
}

long observe_rename(const struct libc_call *call, word from_folder, word from, word to_folder,
                    word to)
{
    struct op op = {.kind = OP_RENAME_FROM};
    long result = invoke_timed(call, &op);
    struct io_file *source = file_of_call(from_folder, from, &op);
    struct io_file *target = op.error ? &excluded_file : file_of_call(to_folder, to, &op);
    op.flags = source->number && target->number ? OP_IS_HALF : 0;
    op.length = target->number;
    io_log(source, &op);
    op.kind = OP_RENAME_TO;
    op.length = source->number;
    op.offset = source->node.key;
    io_log(target, &op);
    return working_folder_changed(result);
}

long observe_ring(const struct libc_call *call)
{
    static __thread unsigned depth; /* liburing's functions call each other */
    struct op op = {.kind = OP_OPEN};
    depth++;
    long result = invoke_timed(call, &op);
    if (--depth == 0 && result >= 0)
        io_log(file_named(RING_NAME), &op);
    return result;
}

/* These give their error as their result. */
static long observe_numbered(const struct libc_call *call, enum op_kind kind, int fd, word offset,
                             word length)
{
    struct op op = {.kind = kind, .offset = offset, .length = length};
    long result = invoke_timed(call, &op);
    op.error = (uint16_t)result;
    log_on(fd, descriptor_of(fd)->file, &op);
    return result;
}

/* The end of a folder differs from a failure only by errno. */
static long read_folder(const struct libc_call *call, word folder)
{
    struct io_file *file = descriptor_of(dirfd((DIR *)folder))->file;
    if (!file->number)
        return invoke(call);
    int earlier_errno = errno;
    errno = 0;
    struct op op = op_begin(call->real, API_POSIX, OP_LIST);
    long entry = invoke(call);
    op_end(&op, !entry);
    errno = errno ? errno : earlier_errno;
    log_on(dirfd((DIR *)folder), file, &op);
    return entry;
}

static long make_temporary_folder(const struct libc_call *call, word path)
{
    struct op op = op_begin(call->real, API_POSIX, OP_MKDIR);
    long result = invoke(call);
    op_end(&op, !result);
    io_log(file_of_call(AT_FDCWD, path, &op), &op);
    return result;
}

/* libc walks a tree unseen, and calls the program back meanwhile, so the walk is not timed. */
static long walk_tree(const struct libc_call *call, word path)
{
    struct op op = op_instant(call->real, API_POSIX, OP_LIST);
    io_log(file_of_call(AT_FDCWD, path, &op), &op);
    working_folder_distrust();
    return invoke(call);
}

// clang-format off
WRAP_64(stat,                observe_path(call, OP_STAT, AT_FDCWD, a, 0))
WRAP_64(lstat,               observe_path(call, OP_STAT, AT_FDCWD, a, 0))
WRAP_64(fstat,               observe_fd(call, OP_STAT, a, 0, 0))
WRAP_64(fstatat,             observe_path(call, OP_STAT, a, b, 0))
WRAP(statx,                  observe_path(call, OP_STAT, a, b, 0))
/* What programs built before glibc 2.33 call instead. */
WRAP(__xstat,                observe_path(call, OP_STAT, AT_FDCWD, b, 0))
WRAP(__xstat64,              observe_path(call, OP_STAT, AT_FDCWD, b, 0))
WRAP(__lxstat,               observe_path(call, OP_STAT, AT_FDCWD, b, 0))
WRAP(__lxstat64,             observe_path(call, OP_STAT, AT_FDCWD, b, 0))
WRAP(__fxstat,               observe_fd(call, OP_STAT, b, 0, 0))
WRAP(__fxstat64,             observe_fd(call, OP_STAT, b, 0, 0))
WRAP(__fxstatat,             observe_path(call, OP_STAT, b, c, 0))
WRAP(__fxstatat64,           observe_path(call, OP_STAT, b, c, 0))

WRAP(fsync,                  observe_fd(call, OP_FSYNC, a, 0, 0))
WRAP(syncfs,                 observe_fd(call, OP_FSYNC, a, 0, 0))
WRAP(fdatasync,              observe_fd(call, OP_FDSYNC, a, 0, 0))
WRAP(sync_file_range,        observe_fd(call, OP_FDSYNC, a, b, c))

WRAP_64(truncate,            observe_path(call, OP_TRUNCATE, AT_FDCWD, a, b))
WRAP_64(ftruncate,           observe_fd(call, OP_TRUNCATE, a, 0, b))
WRAP_64(fallocate,           observe_fd(call, OP_ALLOCATE, a, c, d))
WRAP_64(posix_fallocate,     observe_numbered(call, OP_ALLOCATE, (int)a, b, c))

WRAP(rename,                 observe_rename(call, AT_FDCWD, a, AT_FDCWD, b))
WRAP(renameat,               observe_rename(call, a, b, c, d))
WRAP(renameat2,              observe_rename(call, a, b, c, d))
WRAP(link,                   observe_link(call, AT_FDCWD, a, AT_FDCWD, b))
WRAP(linkat,                 observe_link(call, a, b, c, d))
WRAP(symlink,                observe_link(call, SYMBOLIC, a, AT_FDCWD, b))
WRAP(symlinkat,              observe_link(call, SYMBOLIC, a, b, c))
WRAP(unlink,                 observe_path(call, OP_REMOVE, AT_FDCWD, a, 0))
WRAP(unlinkat,               observe_path(call, OP_REMOVE, a, b, 0))
WRAP(remove,                 observe_path(call, OP_REMOVE, AT_FDCWD, a, 0))
WRAP(rmdir,                  observe_path(call, OP_REMOVE, AT_FDCWD, a, 0))
WRAP(mkdir,                  observe_path(call, OP_MKDIR, AT_FDCWD, a, 0))
WRAP(mkdirat,                observe_path(call, OP_MKDIR, a, b, 0))
WRAP(mkdtemp,                make_temporary_folder(call, a))

WRAP_64(readdir,             read_folder(call, a))
WRAP(readdir_r,              observe_numbered(call, OP_LIST, dirfd((DIR *)a), 0, 0))
WRAP(readdir64_r,            observe_numbered(call, OP_LIST, dirfd((DIR *)a), 0, 0))
WRAP(getdents64,             observe_fd(call, OP_LIST, a, 0, 0))
WRAP_64(getdirentries,       observe_fd(call, OP_LIST, a, 0, 0))
WRAP_64(scandir,             observe_path(call, OP_LIST, AT_FDCWD, a, 0))
WRAP_64(scandirat,           observe_path(call, OP_LIST, a, b, 0))
WRAP_64(ftw,                 walk_tree(call, a))
WRAP_64(nftw,                walk_tree(call, a))

/* liburing reaches the kernel without libc. */
WRAP(io_uring_setup,             observe_ring(call))
WRAP(io_uring_queue_init,        observe_ring(call))
WRAP(io_uring_queue_init_params, observe_ring(call))
WRAP(io_uring_queue_init_mem,    observe_ring(call))
// clang-format on
