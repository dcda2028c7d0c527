/* The calls that make and close descriptors. */
#include "base/os/rawio.h"
#include "probe/posix/locks.h"
#include "probe/posix/posix.h"
#include "probe/storage/layouts.h"
#include "probe/storage/paths.h"
#include "probe/storage/working_folder.h"
#include "storage/record/open_flags.h"
#include "storage/record/pattern.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

enum {
    TEMPORARY_FLAGS = O_RDWR | O_CREAT | O_EXCL,
    CREAT_FLAGS = O_WRONLY | O_CREAT | O_TRUNC,
    MARKS_CLOSE_ON_EXEC = 1 << 2, /* CLOSE_RANGE_CLOEXEC, which older headers lack */
};

struct io_file *file_of_call(word folder, word path, const struct op *op)
{
    if (op->error == EFAULT || op->error == ENOSYS)
        return &excluded_file;
    const char *text = (const char *)path;
    if (text && *text)
        return file_at((int)folder, text);
    return (int)folder == AT_FDCWD && !op->error ? file_at(AT_FDCWD, "")
                                                 : descriptor_of((int)folder)->file;
}

struct io_file *file_opened(int fd, word folder, word path, int flags, const struct op *op)
{
    if (op->error)
        return file_of_call(folder, path, op);
    bool asks_kernel =
        !path || (flags & O_TMPFILE) == O_TMPFILE || path_names_descriptor((const char *)path);
    bool climbs = !asks_kernel && (int)folder != AT_FDCWD && strcmp((const char *)path, "..") == 0;
    struct io_file *file = asks_kernel ? file_behind(fd)
                           : climbs    ? file_above((int)folder, fd)
                                       : file_of_call(folder, path, op);
    file = file ? file_examine(file, fd) : &excluded_file;
    file_meter_left_out(file, LEFT_OUT_OPENS, 1);
    descriptor_opened(fd, file, flags);
    return file;
}

long observe_open(const struct libc_call *call, word folder, word path, word flags, word mode)
{
    bool creates = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;
    struct op op = {.kind = OP_OPEN,
                    .offset = open_flags_to_record((uint32_t)flags),
                    .length = creates ? (mode_t)mode : 0};
    long fd = invoke_timed(call, &op);
    log_on(fd, file_opened((int)fd, folder, path, (int)flags, &op), &op);
    return fd;
}

static long open_folder(const struct libc_call *call, word path)
{
    struct op op = op_begin(call->real, API_POSIX, OP_OPEN);
    DIR *folder = (DIR *)invoke(call);
    op_end(&op, !folder);
    op.offset = open_flags_to_record(O_RDONLY | O_DIRECTORY);
    int fd = folder ? dirfd(folder) : -1;
    log_on(fd, file_opened(fd, AT_FDCWD, path, O_RDONLY, &op), &op);
    return (long)folder;
}

long observe_open_how(const struct libc_call *call, word folder, word path, word how)
{
    struct op op = {.kind = OP_OPEN};
    long fd = invoke_timed(call, &op);
    const uint64_t *flags_and_mode = (const uint64_t *)how;
    op.offset = fd < 0 ? 0 : flags_and_mode[0];
    op.length = fd < 0 ? 0 : flags_and_mode[1];
    log_on(fd, file_opened((int)fd, folder, path, (int)op.offset, &op), &op);
    return fd;
}

long observe_close(const struct libc_call *call, word fd)
{
    offset_verify((int)fd);
    struct io_file *file = descriptor_forget((int)fd);
    struct op op = {.kind = OP_CLOSE};
    /* A number that the program never used may be one that the recorder has at this moment. Closing
     * can block, so this waits only for those that have one now. */
    if (!file) {
        raw_exclude_opening();
        bool is_open = KERNEL(fcntl, (int)fd, F_GETFD) >= 0;
        long result = is_open ? 0 : invoke_int(call);
        raw_allow_opening();
        return is_open ? invoke_int(call) : result;
    }
    if (!file->number)
        return invoke_int(call);
    if (file->has_growing_layout)
        layout_examine(file, (int)fd, 0);
    long result = invoke_timed(call, &op);
    log_on((int)fd, file, &op);
    return result;
}

static void close_unasked(const struct libc_call *call, int fd)
{
    struct io_file *file = descriptor_forget(fd);
    struct op op = op_instant(call->real, API_POSIX, OP_CLOSE);
    if (file)
        log_on(fd, file, &op);
}

static void forget_range(const struct libc_call *call, unsigned first, unsigned last)
{
    for (int fd = descriptor_next((int)first); fd >= 0 && (unsigned)fd <= last;
         fd = descriptor_next(fd + 1))
        close_unasked(call, fd);
}

long observe_close_range(const struct libc_call *call, word first, word last, word flags)
{
    if (flags & MARKS_CLOSE_ON_EXEC)
        return invoke_int(call);
    forget_range(call, (unsigned)first, (unsigned)last);
    raw_exclude_opening();
    long result = invoke_int(call);
    raw_allow_opening();
    return result;
}

long observe_dup(const struct libc_call *call, word fd, word target)
{
    struct io_file *file = descriptor_of((int)fd)->file;
    struct op op = {.kind = OP_DUP};
    bool replaces = (int)target >= 0;
    if (replaces)
        raw_exclude_opening();
    long copy = invoke_timed(call, &op);
    if (replaces)
        raw_allow_opening();
    if (copy >= 0 && copy != (int)fd) {
        close_unasked(call, (int)copy);
        descriptor_copied((int)fd, (int)copy);
    }
    op.offset = handle_of_fd(copy);
    log_on((int)fd, file, &op);
    return copy;
}

/* The flag belongs to all the copies of a descriptor. */
static void refresh_appending(const struct io_file *file)
{
    for (int fd = descriptor_next(0); file->number && fd >= 0; fd = descriptor_next(fd + 1))
        if (descriptor_of(fd)->file == file)
            descriptor_of(fd)->appends = KERNEL(fcntl, fd, F_GETFL) & O_APPEND;
}

long observe_fcntl(const struct libc_call *call, word fd, word command, word argument)
{
    if ((int)command == F_DUPFD || (int)command == F_DUPFD_CLOEXEC)
        return observe_dup(call, fd, -1);
    if (is_about_locks((int)command))
        return observe_record_lock(call, fd, (int)command, argument);
    if ((int)command != F_SETFL)
        return invoke_int(call);
    struct op op = {.kind = OP_ADVISE, .offset = open_flags_to_record((uint32_t)argument)};
    long result = invoke_timed(call, &op);
    const struct descriptor *descriptor = descriptor_of((int)fd);
    if (result == 0 && !descriptor->file->has_no_offset)
        log_on((int)fd, descriptor->file, &op);
    if (descriptor->appends != ((argument & O_APPEND) != 0))
        refresh_appending(descriptor->file);
    return result;
}

/* libc puts other files under the three standard descriptors, at least in a child. */
static long replace_standard_descriptors(const struct libc_call *call)
{
    long result = invoke_int(call);
    for (int fd = 0; result == 0 && fd <= STDERR_FILENO; fd++)
        descriptor_forget(fd);
    return working_folder_changed(result);
}

static long close_folder(const struct libc_call *call, word folder)
{
    return folder ? observe_close(call, dirfd((DIR *)folder)) : invoke_int(call);
}

// clang-format off
WRAP_64(open,              observe_open(call, AT_FDCWD, a, b, c))
WRAP_64(__open,            observe_open(call, AT_FDCWD, a, b, c))
WRAP(__open_2,             observe_open(call, AT_FDCWD, a, b, 0))
WRAP(__open64_2,           observe_open(call, AT_FDCWD, a, b, 0))
WRAP_64(openat,            observe_open(call, a, b, c, d))
WRAP(__openat_2,           observe_open(call, a, b, c, 0))
WRAP(__openat64_2,         observe_open(call, a, b, c, 0))
WRAP(open_by_handle_at,    observe_open(call, AT_FDCWD, 0, c, 0))
WRAP_64(creat,             observe_open(call, AT_FDCWD, a, CREAT_FLAGS, b))
WRAP_64(mkstemp,           observe_open(call, AT_FDCWD, a, TEMPORARY_FLAGS, 0600))
WRAP_64(mkstemps,          observe_open(call, AT_FDCWD, a, TEMPORARY_FLAGS, 0600))
WRAP_64(mkostemp,          observe_open(call, AT_FDCWD, a, TEMPORARY_FLAGS | b, 0600))
WRAP_64(mkostemps,         observe_open(call, AT_FDCWD, a, TEMPORARY_FLAGS | c, 0600))
WRAP(opendir,              open_folder(call, a))
WRAP_SINCE(2, 43, openat2, observe_open_how(call, a, b, c))

WRAP(dup,                  observe_dup(call, a, -1))
WRAP(dup2,                 observe_dup(call, a, b))
WRAP(dup3,                 observe_dup(call, a, b))
WRAP_64(fcntl,             observe_fcntl(call, a, b, c))
WRAP(daemon,               replace_standard_descriptors(call))
WRAP(login_tty,            replace_standard_descriptors(call))
WRAP(forkpty,              replace_standard_descriptors(call))

WRAP(close,                observe_close(call, a))
WRAP(__close,              observe_close(call, a))
WRAP(mq_close,             observe_close(call, a))
WRAP(closedir,             close_folder(call, a))
WRAP(close_range,          observe_close_range(call, a, b, c))
WRAP(closefrom,            observe_close_range(call, (int)a < 0 ? 0 : a, -1, 0))
// clang-format on
