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

void log_rename(struct io_file *source, struct io_file *target, struct op op)
{
    op.flags |= source->number && target->number ? OP_IS_HALF : 0;
    op.length = target->number;
    io_log(source, &op);
    op.kind = OP_RENAME_TO;
    op.length = source->number;
    op.offset = source->node.key;
    io_log(target, &op);
    if (op.flags & OP_IS_HALF && !op.error)
        catalog_add_fact(
            (const uint64_t[NAME_WIDTH]){
                source->number, [RENAME_TIME] = op.end, [RENAME_TARGET] = target->number,
                [NAME_KIND] = NAMES_RENAME},
            "", 0);
}

long observe_rename(const struct libc_call *call, word from_folder, word from, word to_folder,
                    word to)
{
    struct op op = {.kind = OP_RENAME_FROM};
    long result = invoke_timed(call, &op);
    struct io_file *source = file_of_call(from_folder, from, &op);
    log_rename(source, op.error ? &excluded_file : file_of_call(to_folder, to, &op), op);
    return working_folder_changed(result);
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

/* These give NULL to fail. */
static long observe_pointer(const struct libc_call *call, enum op_kind kind, word path)
{
    struct op op = op_begin(call->real, API_POSIX, kind);
    long result = invoke(call);
    op_end(&op, !result);
    io_log(file_of_call(AT_FDCWD, path, &op), &op);
    return result;
}

static long inquire(const struct libc_call *call, word folder, word path)
{
    return observe_path(call, OP_INQUIRE, folder, path, 0);
}

static long change(const struct libc_call *call, word folder, word path)
{
    return observe_path(call, OP_CHANGE, folder, path, 0);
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
WRAP(syncfs,                 observe_fd(call, OP_SYNC, a, 0, 0))
WRAP(fdatasync,              observe_fd(call, OP_FDSYNC, a, 0, 0))
WRAP(sync_file_range,        observe_fd(call, OP_SYNC, a, b, c))

WRAP_64(posix_fadvise,       observe_numbered(call, OP_ADVISE, (int)a, b, c))
WRAP(readahead,              observe_fd(call, OP_ADVISE, a, b, c))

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
WRAP(mkdtemp,                observe_pointer(call, OP_MKDIR, a))

WRAP_64(readdir,             read_folder(call, a))
WRAP(readdir_r,              observe_numbered(call, OP_LIST, dirfd((DIR *)a), 0, 0))
WRAP(readdir64_r,            observe_numbered(call, OP_LIST, dirfd((DIR *)a), 0, 0))
WRAP(getdents64,             observe_fd(call, OP_LIST, a, 0, 0))
WRAP_64(getdirentries,       observe_fd(call, OP_LIST, a, 0, 0))
WRAP_64(scandir,             observe_path(call, OP_LIST, AT_FDCWD, a, 0))
WRAP_64(scandirat,           observe_path(call, OP_LIST, a, b, 0))

WRAP(access,                 inquire(call, AT_FDCWD, a))
WRAP(eaccess,                inquire(call, AT_FDCWD, a))
WRAP(euidaccess,             inquire(call, AT_FDCWD, a))
WRAP(readlink,               inquire(call, AT_FDCWD, a))
WRAP(__readlink_chk,         inquire(call, AT_FDCWD, a))
WRAP(getxattr,               inquire(call, AT_FDCWD, a))
WRAP(lgetxattr,              inquire(call, AT_FDCWD, a))
WRAP(listxattr,              inquire(call, AT_FDCWD, a))
WRAP(llistxattr,             inquire(call, AT_FDCWD, a))
WRAP_64(statfs,              inquire(call, AT_FDCWD, a))
WRAP_64(statvfs,             inquire(call, AT_FDCWD, a))
WRAP(faccessat,              inquire(call, a, b))
WRAP(readlinkat,             inquire(call, a, b))
WRAP(__readlinkat_chk,       inquire(call, a, b))
WRAP(fgetxattr,              observe_fd(call, OP_INQUIRE, a, 0, 0))
WRAP(flistxattr,             observe_fd(call, OP_INQUIRE, a, 0, 0))
WRAP_64(fstatfs,             observe_fd(call, OP_INQUIRE, a, 0, 0))
WRAP_64(fstatvfs,            observe_fd(call, OP_INQUIRE, a, 0, 0))
WRAP(realpath,               observe_pointer(call, OP_INQUIRE, a))
WRAP(__realpath_chk,         observe_pointer(call, OP_INQUIRE, a))
WRAP(canonicalize_file_name, observe_pointer(call, OP_INQUIRE, a))

WRAP(chmod,                  change(call, AT_FDCWD, a))
WRAP(lchmod,                 change(call, AT_FDCWD, a))
WRAP(chown,                  change(call, AT_FDCWD, a))
WRAP(lchown,                 change(call, AT_FDCWD, a))
WRAP(utime,                  change(call, AT_FDCWD, a))
WRAP(utimes,                 change(call, AT_FDCWD, a))
WRAP(lutimes,                change(call, AT_FDCWD, a))
WRAP(setxattr,               change(call, AT_FDCWD, a))
WRAP(lsetxattr,              change(call, AT_FDCWD, a))
WRAP(removexattr,            change(call, AT_FDCWD, a))
WRAP(lremovexattr,           change(call, AT_FDCWD, a))
WRAP(mknod,                  change(call, AT_FDCWD, a))
WRAP(mkfifo,                 change(call, AT_FDCWD, a))
WRAP(fchmodat,               change(call, a, b))
WRAP(fchownat,               change(call, a, b))
WRAP(utimensat,              change(call, a, b))
WRAP(futimesat,              change(call, a, b))
WRAP(mknodat,                change(call, a, b))
WRAP(mkfifoat,               change(call, a, b))
WRAP(fchmod,                 observe_fd(call, OP_CHANGE, a, 0, 0))
WRAP(fchown,                 observe_fd(call, OP_CHANGE, a, 0, 0))
WRAP(futimens,               observe_fd(call, OP_CHANGE, a, 0, 0))
WRAP(futimes,                observe_fd(call, OP_CHANGE, a, 0, 0))
WRAP(fsetxattr,              observe_fd(call, OP_CHANGE, a, 0, 0))
WRAP(fremovexattr,           observe_fd(call, OP_CHANGE, a, 0, 0))
// clang-format on
