/* A target on any file system. The plan's paths have no `..` and pass through no link. */
#include "base/app/alloc.h"
#include "base/os/clock.h"
#include "replay/storage/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGEST_STREAM_BUFFER = 64 << 20,
    FILE_MODE = 0600,
    FOLDER_MODE = 0700,
    LOCK_PATIENCE = 2 * NS_PER_SECOND, /* its holder may be just about to end */
    LOCK_RETRY_US = 50,
    LISTING_SIZE = 32 << 10,
};

static bool open_place(struct target *target, struct error *error)
{
    target->fd = open(target->place, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return target->fd >= 0 || fail_errno(error, "cannot replay in %s", target->place);
}

static void close_place(struct target *target)
{
    close(target->fd);
}

/* A file system with no limit gives a total of 0. */
static struct room room_of(struct target *target)
{
    struct statvfs status = {0};
    fstatvfs(target->fd, &status);
    return (struct room){status.f_blocks ? status.f_bavail * status.f_frsize : UINT64_MAX,
                         status.f_files ? status.f_favail : UINT64_MAX};
}

static int make_root(struct target *target, const char *name)
{
    return mkdirat(target->fd, name, FOLDER_MODE) == 0 ? 0 : errno;
}

static int enter_root(struct target *target, const char *name)
{
    target->root_fd = openat(target->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    return target->root_fd >= 0 ? 0 : errno;
}

static void leave_root(struct target *target)
{
    close(target->root_fd);
}

/* fts goes into each folder, so a path may be of any length. Another host may be at it too. */
static int remove_root(struct target *target, const char *name)
{
    char *path = xformat("%s/%s", target->place, name);
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_PHYSICAL | FTS_NOSTAT, NULL);
    int failure = tree ? 0 : errno;
    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info != FTS_D && remove(entry->fts_accpath) != 0 && errno != ENOENT)
            failure = failure ?: errno;
    if (tree)
        fts_close(tree);
    free(path);
    return failure;
}

static void settle(struct target *target)
{
    syncfs(target->root_fd);
}

static int open_below(const struct target *target, const char *path, int flags)
{
    return openat(target->root_fd, path, flags | O_NOFOLLOW | O_CLOEXEC, FILE_MODE);
}

static void evict(struct target *target, const char *path)
{
    int fd = open_below(target, path, O_RDONLY);
    if (fd < 0)
        return;
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    close(fd);
}

/* From here on, functions fail as libc's do. */

static int64_t close_after(int fd, int64_t result)
{
    int failure = errno;
    close(fd);
    errno = failure;
    return result;
}

static int list_whole(const struct target *target, const char *path)
{
    int fd = open_below(target, path, O_RDONLY | O_DIRECTORY);
    char entries[LISTING_SIZE];
    while (fd >= 0 && syscall(SYS_getdents64, fd, entries, sizeof entries) > 0)
        continue;
    return fd < 0 ? -1 : close(fd);
}

static int64_t perform_on_name(struct performer *performer, const struct io_step *step)
{
    const char *path = plan_path(performer->plan, step->path),
               *other = plan_path(performer->plan, step->other_path);
    int root = performer->target->root_fd, fd;
    switch (step->kind) {
    case OP_STAT:
        return fstatat(root, path, &(struct stat){0}, AT_SYMLINK_NOFOLLOW);
    case OP_INQUIRE:
        return faccessat(root, path, F_OK, AT_SYMLINK_NOFOLLOW);
    case OP_CHANGE:
        return utimensat(root, path, NULL, AT_SYMLINK_NOFOLLOW);
    case OP_MKDIR:
        return mkdirat(root, path, FOLDER_MODE);
    case OP_REMOVE:
        return unlinkat(root, path, step->traits & IS_OF_FOLDER ? AT_REMOVEDIR : 0);
    case OP_RENAME_FROM:
        return renameat(root, path, root, other);
    case OP_LINK:
        return step->traits & IS_SYMBOLIC ? symlinkat(LINK_TEXT, root, path)
                                          : linkat(root, path, root, other, 0);
    case OP_LIST:
        return list_whole(performer->target, path);
    case OP_TRUNCATE:
        fd = open_below(performer->target, path, O_WRONLY);
        return fd < 0 ? -1 : close_after(fd, ftruncate(fd, (off_t)step->length));
    case OP_OPEN: /* one that failed */
        fd = open_below(performer->target, path, (int)step->offset);
        return fd < 0 ? -1 : close(fd);
    case STEP_SIGNAL: /* the program's streams may have had smaller buffers */
        return fflush(NULL);
    default:
        return 0;
    }
}

static bool have_stream(struct open_file *file, int flags)
{
    static const char *const modes[][2] = {{"r", "r"}, {"w", "a"}, {"r+", "a+"}, {"r", "r"}};
    file->stream = file->stream ?: fdopen(file->fd, modes[flags & O_ACCMODE][!!(flags & O_APPEND)]);
    return file->stream;
}

/* A file system that refuses O_DIRECT has made the file all the same. */
static int open_slot(struct performer *performer, const struct io_step *step,
                     struct open_file *file)
{
    const char *path = plan_path(performer->plan, step->path);
    int flags = (int)step->offset, fd = open_below(performer->target, path, flags);
    if (fd < 0 && errno == EINVAL && flags & O_DIRECT) {
        fd = open_below(performer->target, path, flags & ~(O_DIRECT | O_EXCL));
        performer->indirect_opens++;
    }
    *file = (struct open_file){fd >= 0, .fd = fd};
    return fd >= 0 && (!(step->traits & IS_STDIO) || have_stream(file, flags)) ? 0 : -1;
}

static int close_slot(struct open_file *file)
{
    struct open_file old = *file;
    *file = (struct open_file){0};
    int result = old.stream    ? fclose(old.stream)
                 : old.listing ? closedir(old.listing)
                               : close(old.fd);
    free(old.buffer);
    return result;
}

static size_t size_to_ask(const struct io_step *step)
{
    return step->traits & ASKS_FOR_MORE ? (step->length / ASKING_MARGIN + 1) * ASKING_MARGIN
                                        : step->length;
}

static int64_t transfer_on_stream(struct performer *performer, const struct io_step *step,
                                  FILE *stream)
{
    if (!(step->traits & IS_AT_POSITION) && fseeko(stream, (off_t)step->offset, SEEK_SET) != 0)
        return -1;
    clearerr_unlocked(stream);
    size_t moved = step->kind == OP_READ
                       ? fread(performer->read_buffer, 1, step->length ?: size_to_ask(step), stream)
                       : fwrite(performer->source, 1, step->length, stream);
    if (step->kind == OP_WRITE && step->variant == ENDS_LINE)
        fflush(stream);
    return ferror_unlocked(stream) ? -1 : (int64_t)moved;
}

static int64_t transfer(struct performer *performer, const struct io_step *step, int fd)
{
    bool is_there = step->traits & IS_AT_POSITION;
    if (step->kind == OP_READ)
        return is_there ? read(fd, performer->read_buffer, size_to_ask(step))
                        : pread(fd, performer->read_buffer, size_to_ask(step), (off_t)step->offset);
    return is_there ? write(fd, performer->source, step->length)
                    : pwrite(fd, performer->source, step->length, (off_t)step->offset);
}

/* The gates have put the locks in order, and a wait for one that is never released must end. */
static int lock(const struct io_step *step, int fd)
{
    static const struct {
        short type;
        int operation;
    } variants[] = {[LOCK_IS_SHARED] = {F_RDLCK, LOCK_SH},
                    [LOCK_IS_EXCLUSIVE] = {F_WRLCK, LOCK_EX},
                    [LOCK_IS_RELEASED] = {F_UNLCK, LOCK_UN}};
    struct flock range = {variants[step->variant].type, SEEK_SET, (off_t)step->offset,
                          (off_t)step->length, 0};
    for (uint64_t deadline = 0;; usleep(LOCK_RETRY_US)) {
        if ((step->traits & IS_FLOCK ? flock(fd, variants[step->variant].operation | LOCK_NB)
                                     : fcntl(fd, F_SETLK, &range)) == 0)
            return 0;
        deadline = deadline ?: clock_now() + LOCK_PATIENCE;
        if ((errno != EAGAIN && errno != EACCES) || clock_now() > deadline)
            return -1;
    }
}

static int list_further(const struct io_step *step, struct open_file *file)
{
    char entries[LISTING_SIZE];
    if (step->variant == LISTS_MANY || file->stream)
        return syscall(SYS_getdents64, file->fd, entries, sizeof entries) < 0 ? -1 : 0;
    if (!file->listing && !(file->listing = fdopendir(file->fd)))
        return -1;
    errno = 0;
    return readdir(file->listing) || !errno ? 0 : -1;
}

static int set_buffer(const struct io_step *step, struct open_file *file)
{
    size_t size = step->length < LARGEST_STREAM_BUFFER ? step->length : LARGEST_STREAM_BUFFER;
    /* With no new one, the stream may keep the buffer that it has. */
    char *buffer = size ? malloc(size) : NULL;
    int result = setvbuf(file->stream, buffer, (int)step->offset, size);
    if (buffer && result == 0) {
        free(file->buffer);
        file->buffer = buffer;
    } else {
        free(buffer);
    }
    return result;
}

static int set_direct(struct performer *performer, const struct io_step *step, int fd)
{
    performer->indirect_opens +=
        fcntl(fd, F_SETFL, (fcntl(fd, F_GETFL) & ~O_DIRECT) | (int)step->offset) != 0;
    return 0;
}

static int64_t perform_on_file(struct performer *performer, const struct io_step *step,
                               struct open_file *file)
{
    off_t offset = (off_t)step->offset, length = (off_t)step->length;
    bool is_stdio = step->traits & IS_STDIO && step->kind != OP_CLOSE;
    int fd = file->fd;
    if (is_stdio && !file->stream && !have_stream(file, fcntl(fd, F_GETFL)))
        return -1;
    switch (step->kind) {
    case OP_READ:
    case OP_WRITE:
        return is_stdio ? transfer_on_stream(performer, step, file->stream)
                        : transfer(performer, step, fd);
    case OP_CLOSE:
        return close_slot(file);
    case OP_SEEK:
        return is_stdio                          ? fseeko(file->stream, offset, SEEK_SET)
               : lseek(fd, offset, SEEK_SET) < 0 ? -1
                                                 : 0;
    case OP_DUP:
        fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
        performer->slots[step->offset] = (struct open_file){fd >= 0, .fd = fd};
        return fd < 0 ? -1 : 0;
    case OP_FLUSH:
        return is_stdio ? fflush(file->stream) : 0;
    case OP_FSYNC:
        return fsync(fd);
    case OP_FDSYNC:
        return fdatasync(fd);
    case OP_SYNC:
        return step->variant == SYNCS_RANGE
                   ? sync_file_range(fd, offset, length, SYNC_FILE_RANGE_WRITE)
                   : syncfs(fd);
    case OP_TRUNCATE:
        return ftruncate(fd, length);
    case OP_ALLOCATE:
        return (errno = posix_fallocate(fd, offset, length)) ? -1 : 0;
    case OP_ADVISE:
        if (is_stdio || step->variant == SETS_DIRECT)
            return is_stdio ? set_buffer(step, file) : set_direct(performer, step, fd);
        return (errno = posix_fadvise(fd, offset, length, POSIX_FADV_NORMAL)) ? -1 : 0;
    case OP_LOCK:
        return lock(step, fd);
    case OP_LIST:
        return list_further(step, file);
    case OP_CHANGE:
        return futimens(fd, NULL);
    default:
        return fstat(fd, &(struct stat){0});
    }
}

static int64_t perform(struct performer *performer, const struct io_step *step)
{
    struct open_file *file = &performer->slots[step->slot];
    if (step->slot && step->kind != OP_OPEN && !file->is_open)
        return -EBADF;
    int64_t result = !step->slot             ? perform_on_name(performer, step)
                     : step->kind == OP_OPEN ? open_slot(performer, step, file)
                                             : perform_on_file(performer, step, file);
    return result < 0 ? -errno : result;
}

const struct target_type folder_target = {
    .can_fork = true,
    .open = open_place,
    .close = close_place,
    .room = room_of,
    .make_root = make_root,
    .enter_root = enter_root,
    .leave_root = leave_root,
    .remove_root = remove_root,
    .perform = perform,
    .settle = settle,
    .evict = evict,
};
