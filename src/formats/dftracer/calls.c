#include "formats/dftracer/calls.h"

#include "base/app/alloc.h"
#include "store/format/hash.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

/* Each name has a space before and after it. */
static const struct {
    enum op_kind kind;
    const char *names;
} calls[] = {
    {OP_READ, " read pread readv preadv preadv2 fread fgets fgetc getc getline getdelim "},
    {OP_WRITE, " write pwrite writev pwritev pwritev2 fwrite fputs fputc putc "},
    {OP_OPEN, " open openat creat fopen freopen "},
    {OP_CLOSE, " close fclose "},
    {OP_SEEK, " lseek fseek fseeko rewind fsetpos "},
    {OP_STAT, " stat lstat fstat fstatat statx xstat lxstat fxstat fxstatat "},
    {OP_MMAP, " mmap "},
    {OP_FSYNC, " fsync "},
    {OP_FDSYNC, " fdatasync "},
    {OP_FLUSH, " fflush "},
    {OP_DUP, " dup dup2 dup3 "},
    {OP_FILENO, " fileno "},
    {OP_FDOPEN, " fdopen "},
    {OP_TRUNCATE, " truncate ftruncate "},
    {OP_ALLOCATE, " fallocate posix_fallocate "},
    {OP_RENAME_FROM, " rename renameat "},
    {OP_REMOVE, " unlink unlinkat remove rmdir "},
    {OP_MKDIR, " mkdir mkdirat "},
    {OP_LIST, " opendir readdir "},
    {OP_LINK, " link linkat symlink symlinkat "},
    {OP_LOCK, " flock lockf "},
    {OP_INQUIRE, " access faccessat readlink readlinkat statfs statvfs ftell ftello "},
    {OP_CHANGE, " chmod fchmod chown lchown fchown utime utimes "},
    {OP_ADVISE, " posix_fadvise "},
    {OP_KIND_COUNT, " fork vfork exit umask pipe execl execlp execv execve execvp execvpe "},
};

struct position {
    uint64_t offset;
    bool is_known, appends;
    unsigned open_count;
};

enum op_kind kind_of_call(const char *name)
{
    name += strspn(name, "_");
    const char *suffix = strstr(name, "64") ?: strstr(name, "_unlocked") ?: strchr(name, 0);
    char word[32];
    snprintf(word, sizeof word, " %.*s ", (int)min_u64((uint64_t)(suffix - name), 29), name);
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (strstr(calls[i].names, word))
            return calls[i].kind;
    return OP_OTHER;
}

static uint64_t amount_of(const struct trace_event *event, enum event_field field)
{
    int64_t value;
    return event_integer(event, field, &value) && value > 0 ? (uint64_t)value : 0;
}

/* A stream has no number in the trace, so it goes by its thread. */
static struct position *position_of(struct foreign_process *process, const struct op *op)
{
    const uint64_t parts[] = {op->api, op->file, op->api == API_STDIO ? op->thread : op->handle};
    uint64_t key = checksum_of(parts, sizeof parts);
    if (op->kind == OP_CLOSE) {
        struct position *closed = idmap_get(&process->positions, key);
        if (closed && closed->open_count-- <= 1)
            free(idmap_remove(&process->positions, key));
        return NULL;
    }
    struct position *position = idmap_get(&process->positions, key);
    if (!position)
        require_memory(
            idmap_put(&process->positions, key, position = xcalloc(1, sizeof *position)));
    return position;
}

static uint64_t flags_of_mode(const char *mode)
{
    return (strchr(mode, '+') ? O_RDWR
            : *mode == 'r'    ? O_RDONLY
                              : O_WRONLY) |
           (*mode == 'w'   ? O_CREAT | O_TRUNC
            : *mode == 'a' ? O_CREAT | O_APPEND
                           : 0);
}

static void describe_open(const struct trace_event *event, struct foreign_process *process,
                          struct op *op)
{
    bool creates = strstr(event->of[FIELD_NAME], "creat");
    op->offset = op->api == API_STDIO ? flags_of_mode(event->of[ARG_MODE] ?: "r")
                 : creates            ? O_WRONLY | O_CREAT | O_TRUNC
                                      : amount_of(event, ARG_FLAGS);
    op->length = amount_of(event, ARG_MODE);
    if (op->api == API_POSIX && event->of[ARG_RESULT] && !op->error)
        op->handle = 1 + (uint32_t)amount_of(event, ARG_RESULT);
    if (op->error)
        return;
    struct position *position = position_of(process, op);
    unsigned others = op->handle ? 0 : position->open_count;
    *position = (struct position){0, others == 0, op->offset & O_APPEND, others + 1};
}

/* lseek and ftell tell where they are, and fseek only how far it went. */
static void describe_seek(const struct trace_event *event, struct position *position, struct op *op)
{
    int64_t distance = 0;
    uint64_t whence = amount_of(event, ARG_WHENCE);
    bool is_told = event->of[ARG_RESULT] && (op->api == API_POSIX || op->kind != OP_SEEK);
    bool has_distance =
        event_integer(event, ARG_OFFSET, &distance) || strcmp(event->of[FIELD_NAME], "rewind") == 0;
    position->offset = is_told ? amount_of(event, ARG_RESULT)
                               : (whence == SEEK_CUR ? position->offset : 0) + (uint64_t)distance;
    position->is_known =
        position->open_count <= 1 &&
        (is_told ||
         (has_distance && (whence == SEEK_SET || (whence == SEEK_CUR && position->is_known))));
    op->offset = op->kind == OP_SEEK ? position->offset : 0;
    op->flags |= position->is_known ? 0 : OP_IS_APPROXIMATE;
}

static void describe_transfer(const struct trace_event *event, struct foreign_process *process,
                              struct op *op, struct doubts *doubts)
{
    const char *name = event->of[FIELD_NAME];
    bool is_of_character = strstr(name, "getc") || strstr(name, "putc"),
         is_of_text = strstr(name, "fgets") || strstr(name, "fputs");
    enum event_field count = is_of_text                            ? ARG_TEXT_LENGTH
                             : op->error || !event->of[ARG_RESULT] ? ARG_COUNT
                                                                   : ARG_RESULT;
    if (is_of_character) /* at the end of a file it gives -1, which is no failure */
        op->length = !op->error, op->error = 0;
    else
        op->length = amount_of(event, count) *
                     (event->of[ARG_SIZE] && !is_of_text ? amount_of(event, ARG_SIZE) : 1);
    doubts->sizes += !is_of_character && !event->of[count];
    if (event->of[ARG_OFFSET]) {
        op->offset = amount_of(event, ARG_OFFSET);
        return;
    }
    struct position *position = position_of(process, op);
    position->is_known &= !(position->appends && op->kind == OP_WRITE);
    op->offset = position->offset;
    op->flags |= position->is_known ? 0 : OP_IS_APPROXIMATE;
    position->offset += op->error ? 0 : op->length;
}

void describe_call(const struct trace_event *event, struct foreign_process *process, struct op *op,
                   struct doubts *doubts)
{
    int64_t result = 0, descriptor;
    doubts->outcomes += !event_integer(event, ARG_RESULT, &result);
    op->error = result < 0 ? UNKNOWN_ERROR : 0;
    if (event_integer(event, ARG_DESCRIPTOR, &descriptor) && descriptor >= 0)
        op->handle = 1 + (uint32_t)descriptor;
    if (op->kind < DIRECTIONS) {
        describe_transfer(event, process, op, doubts);
    } else if (op->kind == OP_OPEN) {
        describe_open(event, process, op);
    } else if (op->kind == OP_CLOSE) {
        position_of(process, op);
    } else if (!op->error && (op->kind == OP_SEEK || strstr(event->of[FIELD_NAME], "ftell"))) {
        describe_seek(event, position_of(process, op), op);
    } else if (op->kind == OP_MMAP || op->kind == OP_TRUNCATE || op->kind == OP_ALLOCATE) {
        op->offset = amount_of(event, ARG_OFFSET);
        op->length = amount_of(event, ARG_LENGTH);
    }
}
