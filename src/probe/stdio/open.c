/* The calls that open and close streams. */
#include "probe/stdio/streams.h"

#include <fcntl.h>
#include <string.h>

static bool mode_has(word mode, char letter)
{
    return mode && memchr((const char *)mode, letter, strcspn((const char *)mode, ","));
}

/* Given an "m", glibc reads the file through a mapping of its own, out of sight. */
static void begin_following(FILE *stream, word mode)
{
    struct io_file *file;
    stream_forget(stream);
    struct stream_state *state = stream_follow(stream, &file);
    if (!state)
        return;
    struct descriptor *descriptor = descriptor_of(stream->_fileno);
    descriptor->appends |= mode_has(mode, 'a');
    state->is_mapped = mode_has(mode, 'm') && mode_has(mode, 'r') && !mode_has(mode, '+');
    if (descriptor->appends || state->is_mapped)
        descriptor_share(descriptor);
    if (!state->is_mapped)
        return;
    struct op op = op_instant(NULL, API_POSIX, OP_MMAP);
    op.length = descriptor_size(descriptor);
    log_on(stream->_fileno, file, &op);
}

/* The flags and rights that glibc passes to open. tmpfile has no mode. */
static void describe_mode(struct op *op, word mode)
{
    int first = mode ? *(const uint8_t *)mode : 0;
    int flags = first == 'r' ? 0 : first == 'a' ? O_CREAT | O_APPEND : O_CREAT | O_TRUNC;
    flags |= !mode || mode_has(mode, '+') ? O_RDWR : first == 'r' ? O_RDONLY : O_WRONLY;
    op->offset = (uint32_t)(flags | (!mode || mode_has(mode, 'x') ? O_EXCL : 0));
    op->length = mode ? 0666 : 0600;
}

static long open_stream(const struct libc_call *call, word path, word mode)
{
    struct op op = op_begin(call->real, API_STDIO, OP_OPEN);
    FILE *stream = (FILE *)invoke(call);
    op_end(&op, !stream);
    describe_mode(&op, mode);
    int fd = stream ? stream->_fileno : -1;
    log_on(fd, file_opened(fd, AT_FDCWD, path, 0, &op), &op);
    if (stream)
        begin_following(stream, mode);
    return (long)stream;
}

static long adopt_descriptor(const struct libc_call *call, word fd, word mode)
{
    struct op op = op_begin(call->real, API_STDIO, OP_FDOPEN);
    FILE *stream = (FILE *)invoke(call);
    op_end(&op, !stream);
    log_on((int)fd, descriptor_of((int)fd)->file, &op);
    if (stream)
        begin_following(stream, mode);
    return (long)stream;
}

/* Logs what macros have moved. The last flush then belongs to the close, except on a wide stream,
 * whose bytes only that flush reveals. */
static struct io_file *prepare_to_close(FILE *stream)
{
    struct io_file *file = &excluded_file;
    struct stream_state *state = stream_follow(stream, &file);
    if (state) {
        stream_enter(state, file, OP_CLOSE);
        state->is_in_call = stream->_mode <= 0;
    }
    return file;
}

/* No hook sees the end of a stream that is a pipe, or mapped. */
static void forget_unless_hooked(FILE *stream, const struct io_file *file)
{
    if (stream && (!file->number || !stream_follow(stream, &(struct io_file *){NULL}))) {
        stream_forget(stream);
        if (stream->_fileno >= 0 && stream->_flags & STREAM_IS_ON_DESCRIPTOR)
            descriptor_forget(stream->_fileno);
    }
}

static long close_stream(const struct libc_call *call, word address)
{
    FILE *stream = (FILE *)address;
    struct io_file *file = prepare_to_close(stream);
    struct op op = {.api = API_STDIO,
                    .kind = OP_CLOSE,
                    .handle = handle_of_fd(file->number ? stream->_fileno : -1)};
    forget_unless_hooked(stream, file);
    long result = invoke_timed(call, &op);
    io_log(file, &op);
    return result;
}

/* libc puts the new file under the old number, and closes nothing that a hook would see. */
static long reopen_stream(const struct libc_call *call, word path, word mode, word address)
{
    FILE *stream = (FILE *)address;
    int fd = stream->_fileno;
    struct op op = op_instant(call->real, API_STDIO, OP_CLOSE);
    log_on(fd, prepare_to_close(stream), &op);
    long result = open_stream(call, path, mode);
    if (!result) {
        stream_forget(stream);
        descriptor_forget(fd);
    }
    return result;
}

static long give_descriptor(const struct libc_call *call)
{
    struct op op = {.kind = OP_FILENO};
    long fd = invoke_timed(call, &op);
    if (fd >= 0)
        log_on((int)fd, descriptor_of((int)fd)->file, &op);
    return fd;
}

/* Without a buffer of the program's, libc ignores the size. */
static long set_buffer(const struct libc_call *call, word address, word buffer, int mode, word size)
{
    struct op op = {
        .kind = OP_ADVISE, .api = API_STDIO, .offset = (unsigned)mode, .length = buffer ? size : 0};
    int fd = ((FILE *)address)->_fileno;
    op_start(call->real, &op);
    long result = invoke_int(call);
    op_end(&op, false);
    if (fd >= 0)
        log_on(fd, descriptor_of(fd)->file, &op);
    return result;
}

// clang-format off
WRAP_64(fopen,        open_stream(call, a, b))
WRAP_64(tmpfile,      open_stream(call, 0, 0))
WRAP_64(freopen,      reopen_stream(call, a, b, c))
WRAP(fdopen,          adopt_descriptor(call, a, b))
WRAP(fileno,          give_descriptor(call))
WRAP(fileno_unlocked, give_descriptor(call))
WRAP(setvbuf,         set_buffer(call, a, b, (int)c, d))
WRAP(setbuffer,       set_buffer(call, a, b, b ? _IOFBF : _IONBF, c))
WRAP(setbuf,          set_buffer(call, a, b, b ? _IOFBF : _IONBF, BUFSIZ))
WRAP(setlinebuf,      set_buffer(call, a, 0, _IOLBF, 0))
WRAP(fclose,          close_stream(call, a))
WRAP(pclose,          close_stream(call, a))
// clang-format on
