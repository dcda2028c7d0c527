#include "tracer/system_calls.h"

#include "base/macros.h"
#include "base/os/system_calls.h"
#include "storage/record/op.h"

#include <stddef.h>

#define CALL(name, ...) [SYS_##name] = {#name, __VA_ARGS__}

// clang-format off
static const struct system_call calls[] = {
    CALL(read,              TRANSFERS,        .kind = OP_READ, .fd = 1, .length = 3),
    CALL(write,             TRANSFERS,        .kind = OP_WRITE, .fd = 1, .length = 3),
    CALL(pread64,           TRANSFERS,        .kind = OP_READ, .fd = 1, .offset = 4, .length = 3),
    CALL(pwrite64,          TRANSFERS,        .kind = OP_WRITE, .fd = 1, .offset = 4, .length = 3),
    CALL(readv,             TRANSFERS_VECTOR, .kind = OP_READ, .fd = 1),
    CALL(writev,            TRANSFERS_VECTOR, .kind = OP_WRITE, .fd = 1),
    CALL(preadv,            TRANSFERS_VECTOR, .kind = OP_READ, .fd = 1, .offset = 4),
    CALL(pwritev,           TRANSFERS_VECTOR, .kind = OP_WRITE, .fd = 1, .offset = 4),
    CALL(preadv2,           TRANSFERS_VECTOR, .kind = OP_READ, .fd = 1, .offset = 4, .flags = 6),
    CALL(pwritev2,          TRANSFERS_VECTOR, .kind = OP_WRITE, .fd = 1, .offset = 4, .flags = 6),
    CALL(copy_file_range,   COPIES,           .kind = OP_READ, .fd = 1, .offset = 2, .length = 5, .other_fd = 3, .other_offset = 4),
    CALL(splice,            COPIES,           .kind = OP_READ, .fd = 1, .offset = 2, .length = 5, .other_fd = 3, .other_offset = 4),
    CALL(sendfile,          COPIES,           .kind = OP_READ, .fd = 2, .offset = 3, .length = 4, .other_fd = 1),
    CALL(lseek,             SEEKS,            .kind = OP_SEEK, .fd = 1),
    CALL(mmap,              MAPS,             .kind = OP_MMAP, .fd = 5, .offset = 6, .length = 2, .flags = 4),

    CALL(openat,            OPENS,            .kind = OP_OPEN, .fd = 1, .path = 2, .length = 4, .flags = 3),
    CALL(openat2,           OPENS_BY_HOW,     .kind = OP_OPEN, .fd = 1, .path = 2, .flags = 3),
    CALL(dup,               DUPLICATES,       .kind = OP_DUP, .fd = 1),
    CALL(dup3,              DUPLICATES,       .kind = OP_DUP, .fd = 1),
    CALL(fcntl,             CONTROLS,         .kind = OP_OTHER, .fd = 1),
    CALL(close,             CLOSES,           .kind = OP_CLOSE, .fd = 1),
    CALL(close_range,       CLOSES_RANGE,     .kind = OP_CLOSE, .flags = 3),
    CALL(flock,             LOCKS,            .kind = OP_LOCK, .fd = 1, .flags = 2),

    CALL(fstat,             ON_DESCRIPTOR,    .kind = OP_STAT, .fd = 1),
    CALL(fsync,             ON_DESCRIPTOR,    .kind = OP_FSYNC, .fd = 1),
    CALL(fdatasync,         ON_DESCRIPTOR,    .kind = OP_FDSYNC, .fd = 1),
    CALL(syncfs,            ON_DESCRIPTOR,    .kind = OP_SYNC, .fd = 1),
    CALL(sync_file_range,   ON_DESCRIPTOR,    .kind = OP_SYNC, .fd = 1, .offset = 2, .length = 3),
    CALL(ftruncate,         ON_DESCRIPTOR,    .kind = OP_TRUNCATE, .fd = 1, .length = 2),
    CALL(fallocate,         ON_DESCRIPTOR,    .kind = OP_ALLOCATE, .fd = 1, .offset = 3, .length = 4),
    CALL(fadvise64,         ON_DESCRIPTOR,    .kind = OP_ADVISE, .fd = 1, .offset = 2, .length = 3),
    CALL(readahead,         ON_DESCRIPTOR,    .kind = OP_ADVISE, .fd = 1, .offset = 2, .length = 3),
    CALL(getdents64,        ON_DESCRIPTOR,    .kind = OP_LIST, .fd = 1),
    CALL(fstatfs,           ON_DESCRIPTOR,    .kind = OP_INQUIRE, .fd = 1),
    CALL(fgetxattr,         ON_DESCRIPTOR,    .kind = OP_INQUIRE, .fd = 1),
    CALL(flistxattr,        ON_DESCRIPTOR,    .kind = OP_INQUIRE, .fd = 1),
    CALL(fchmod,            ON_DESCRIPTOR,    .kind = OP_CHANGE, .fd = 1),
    CALL(fchown,            ON_DESCRIPTOR,    .kind = OP_CHANGE, .fd = 1),
    CALL(fsetxattr,         ON_DESCRIPTOR,    .kind = OP_CHANGE, .fd = 1),
    CALL(fremovexattr,      ON_DESCRIPTOR,    .kind = OP_CHANGE, .fd = 1),

    CALL(newfstatat,        ON_PATH,          .kind = OP_STAT, .fd = 1, .path = 2),
    CALL(statx,             ON_PATH,          .kind = OP_STAT, .fd = 1, .path = 2),
    CALL(truncate,          ON_PATH,          .kind = OP_TRUNCATE, .path = 1, .length = 2),
    CALL(unlinkat,          ON_PATH,          .kind = OP_REMOVE, .fd = 1, .path = 2),
    CALL(mkdirat,           ON_PATH,          .kind = OP_MKDIR, .fd = 1, .path = 2),
    CALL(symlinkat,         ON_PATH,          .kind = OP_LINK, .fd = 2, .path = 3),
    CALL(faccessat,         ON_PATH,          .kind = OP_INQUIRE, .fd = 1, .path = 2),
    CALL(faccessat2,        ON_PATH,          .kind = OP_INQUIRE, .fd = 1, .path = 2),
    CALL(readlinkat,        ON_PATH,          .kind = OP_INQUIRE, .fd = 1, .path = 2),
    CALL(statfs,            ON_PATH,          .kind = OP_INQUIRE, .path = 1),
    CALL(getxattr,          ON_PATH,          .kind = OP_INQUIRE, .path = 1),
    CALL(lgetxattr,         ON_PATH,          .kind = OP_INQUIRE, .path = 1),
    CALL(listxattr,         ON_PATH,          .kind = OP_INQUIRE, .path = 1),
    CALL(llistxattr,        ON_PATH,          .kind = OP_INQUIRE, .path = 1),
    CALL(fchmodat,          ON_PATH,          .kind = OP_CHANGE, .fd = 1, .path = 2),
    CALL(fchownat,          ON_PATH,          .kind = OP_CHANGE, .fd = 1, .path = 2),
    CALL(utimensat,         ON_PATH,          .kind = OP_CHANGE, .fd = 1, .path = 2),
    CALL(mknodat,           ON_PATH,          .kind = OP_CHANGE, .fd = 1, .path = 2),
    CALL(setxattr,          ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(lsetxattr,         ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(removexattr,       ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(lremovexattr,      ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(renameat,          ON_TWO_PATHS,     .kind = OP_RENAME_FROM, .fd = 1, .path = 2, .other_fd = 3, .other_path = 4),
    CALL(renameat2,         ON_TWO_PATHS,     .kind = OP_RENAME_FROM, .fd = 1, .path = 2, .other_fd = 3, .other_path = 4),
    CALL(linkat,            ON_TWO_PATHS,     .kind = OP_LINK, .fd = 3, .path = 4, .other_fd = 1, .other_path = 2),

    CALL(io_submit,         SUBMITS,          .kind = OP_OTHER),
    CALL(io_uring_setup,    CONCERNS_RING,    .kind = OP_OPEN),
    CALL(io_uring_enter,    CONCERNS_RING,    .kind = OP_READ, .fd = 1),
    CALL(io_uring_register, CONCERNS_RING,    .kind = OP_OTHER, .fd = 1),
    CALL(munmap,            CONCERNS_RING,    .kind = OP_MUNMAP),
#ifdef SYS_open /* newer machines have only the forms above */
    CALL(open,              OPENS,            .kind = OP_OPEN, .path = 1, .length = 3, .flags = 2),
    CALL(creat,             OPENS,            .kind = OP_OPEN, .path = 1, .length = 2),
    CALL(dup2,              DUPLICATES,       .kind = OP_DUP, .fd = 1),
    CALL(getdents,          ON_DESCRIPTOR,    .kind = OP_LIST, .fd = 1),
    CALL(stat,              ON_PATH,          .kind = OP_STAT, .path = 1),
    CALL(lstat,             ON_PATH,          .kind = OP_STAT, .path = 1),
    CALL(unlink,            ON_PATH,          .kind = OP_REMOVE, .path = 1),
    CALL(rmdir,             ON_PATH,          .kind = OP_REMOVE, .path = 1),
    CALL(mkdir,             ON_PATH,          .kind = OP_MKDIR, .path = 1),
    CALL(symlink,           ON_PATH,          .kind = OP_LINK, .path = 2),
    CALL(access,            ON_PATH,          .kind = OP_INQUIRE, .path = 1),
    CALL(readlink,          ON_PATH,          .kind = OP_INQUIRE, .path = 1),
    CALL(chmod,             ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(chown,             ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(lchown,            ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(utime,             ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(utimes,            ON_PATH,          .kind = OP_CHANGE, .path = 1),
    CALL(rename,            ON_TWO_PATHS,     .kind = OP_RENAME_FROM, .path = 1, .other_path = 2),
    CALL(link,              ON_TWO_PATHS,     .kind = OP_LINK, .path = 2, .other_path = 1),
#endif
};
// clang-format on

const struct system_call *system_call_with(uint64_t number)
{
    return number < COUNT_OF(calls) && calls[number].name ? &calls[number] : NULL;
}
