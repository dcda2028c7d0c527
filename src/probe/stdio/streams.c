#include "probe/stdio/streams.h"

#include "base/os/rawio.h"
#include "base/range.h"
#include "probe/core/core.h"

#include <link.h>
#include <sys/mman.h>

/* These flags and functions have been part of glibc's ABI since 2.1. */
enum {
    NOT_CANCELLABLE = 2, /* among the second flags */
    JUMP_SLOTS = 21,
};

extern void *_IO_file_jumps[JUMP_SLOTS], *_IO_wfile_jumps[JUMP_SLOTS];
ssize_t _IO_file_read(FILE *stream, void *buffer, ssize_t size);
ssize_t _IO_file_write(FILE *stream, const void *buffer, ssize_t size);
off64_t _IO_file_seek(FILE *stream, off64_t offset, int whence);
int _IO_file_close(FILE *stream);

static struct trie states;
struct stream_state *_Atomic recent_streams[RECENT_STREAMS];
__thread bool streams_are_ignored;
static bool are_hooked;

static struct io_file *file_of(const FILE *stream)
{
    static const char *const names[] = {"<STDIN>", "<STDOUT>", "<STDERR>"};
    static struct io_file *_Atomic standard[3];
    int fd = stream->_flags & STREAM_IS_ON_DESCRIPTOR ? stream->_fileno : -1;
    struct io_file *file = fd < 0 ? &excluded_file : descriptor_of(fd)->file;
    if (file != &nameless_file || fd > STDERR_FILENO)
        return file;
    if (!standard[fd]) {
        file = file_hold(file_named(names[fd]));
        if (file->number)
            file->has_no_offset = true;
        standard[fd] = file;
    }
    return standard[fd];
}

void stream_log_inline_bytes(struct stream_state *state, struct io_file *file)
{
    uint64_t position = position_of(state);
    if ((int64_t)(position - state->reported) <= 0)
        return;
    struct op op = op_instant(NULL, API_STDIO, is_putting(stream_of(state)) ? OP_WRITE : OP_READ);
    op.flags = OP_IS_INLINE;
    take_moved_bytes(state, position, &op);
    log_on(stream_of(state)->_fileno, file, &op);
}

/* Others may have moved the descriptor's offset. Returns whether they have. */
static bool resynchronise(struct stream_state *state, uint64_t kernel_offset)
{
    uint64_t shift = kernel_offset - state->kernel_offset;
    state->kernel_offset += shift;
    state->reported += shift;
    return shift;
}

static struct stream_state *state_for(FILE *stream, struct io_file **file)
{
    *file = streams_are_ignored ? &excluded_file : file_of(stream);
    if (!(*file)->number)
        return NULL;
    struct stream_state *state = trie_get(&states, (word)stream, sizeof *state);
    if (!state)
        probe_miss_call("out of memory");
    return state && !state->is_mapped ? state : NULL;
}

static struct stream_state *enter_hook(FILE *stream, struct io_file **file,
                                       struct movement *movement)
{
    /* Looking up the locale files that libc opens for itself would slow every program's start. */
    if (stream->_flags2 & NOT_CANCELLABLE && !descriptor_is_known(stream->_fileno))
        return NULL;
    struct stream_state *state = state_for(stream, file);
    if (state) {
        state->left_buffer_at = state->left_buffer_at ?: ticks_now();
        movement_join(movement, descriptor_of(stream->_fileno));
    }
    return state;
}

void log_part_before_failure(struct io_file *file, struct op op)
{
    op.end = op.start;
    op.error = 0;
    op.call = 0;
    io_log(file, &op);
}

/* Outside a call of the program's, libc is flushing all streams, or reading for itself. */
static void leave_hook(struct stream_state *state, struct io_file *file, struct op *op,
                       const struct movement *movement, ssize_t moved)
{
    meter_seen(op->kind, moved);
    uint64_t offset = movement_leave(movement, moved > 0 ? (uint64_t)moved : 0);
    if (moved > 0) {
        state->kernel_offset += (uint64_t)moved;
        bool has_shifted = resynchronise(state, offset);
        state->is_raced |= has_shifted && op->kind == OP_WRITE && state->is_the_programs;
    }
    state->error = op->error ? op->error : state->error;
    if (state->is_in_call)
        return;
    op->flags = OP_IS_INLINE;
    op->handle = handle_of_fd(movement->descriptor->fd);
    take_moved_bytes(state, state->kernel_offset, op);
    if (op->error && op->length)
        log_part_before_failure(file, *op);
    op->kind = op->kind == OP_WRITE && !op->length && !op->error ? OP_FLUSH : op->kind;
    io_log(file, op);
}

/* What libc reads for itself is no file of the program's, recorded or left out. */
static ssize_t meter_unrecorded(const FILE *stream, enum op_kind way, ssize_t moved)
{
    return streams_are_ignored ? moved
           : descriptor_is_known(stream->_fileno)
               ? file_meter(descriptor_of(stream->_fileno)->file, way, moved)
               : meter_seen(way, moved);
}

static ssize_t hook_read(FILE *stream, void *buffer, ssize_t size)
{
    struct io_file *file;
    struct movement movement;
    struct stream_state *state = enter_hook(stream, &file, &movement);
    if (!state)
        return meter_unrecorded(stream, OP_READ, _IO_file_read(stream, buffer, size));
    struct op op = op_begin(NULL, API_STDIO, OP_READ);
    ssize_t moved = _IO_file_read(stream, buffer, size);
    op_end(&op, moved < 0);
    leave_hook(state, file, &op, &movement, moved);
    return moved;
}

static ssize_t hook_write(FILE *stream, const void *buffer, ssize_t size)
{
    struct io_file *file;
    struct movement movement;
    struct stream_state *state = enter_hook(stream, &file, &movement);
    if (!state)
        return meter_unrecorded(stream, OP_WRITE, _IO_file_write(stream, buffer, size));
    /* A forked child writes again what its parent had in the buffer. */
    if (state->epoch && state->epoch != probe_epoch())
        state->reported = state->kernel_offset;
    struct op op = op_begin(NULL, API_STDIO, OP_WRITE);
    ssize_t moved = _IO_file_write(stream, buffer, size);
    op_end(&op, moved < size);
    leave_hook(state, file, &op, &movement, moved);
    state->epoch = 0;
    return moved;
}

static off64_t hook_seek(FILE *stream, off64_t offset, int whence)
{
    struct io_file *file;
    struct movement movement;
    struct stream_state *state = enter_hook(stream, &file, &movement);
    off64_t result = _IO_file_seek(stream, offset, whence);
    if (state)
        movement_leave_at(&movement, result);
    if (state && result >= 0) {
        state->kernel_offset += whence == SEEK_CUR ? (uint64_t)offset : 0;
        resynchronise(state, (uint64_t)result);
    }
    return result;
}

static int hook_close(FILE *stream)
{
    stream_forget(stream);
    offset_verify(stream->_fileno);
    descriptor_forget(stream->_fileno);
    return _IO_file_close(stream);
}

static int find_read_only_data(struct dl_phdr_info *library, size_t size, void *address)
{
    (void)size;
    for (const ElfW(Phdr) *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++)
        if (part->p_type == PT_GNU_RELRO &&
            (word)address - library->dlpi_addr - part->p_vaddr < part->p_memsz)
            return 1;
    return 0;
}

static void *const replacements[][2] = {{(void *)_IO_file_read, (void *)hook_read},
                                        {(void *)_IO_file_write, (void *)hook_write},
                                        {(void *)_IO_file_seek, (void *)hook_seek},
                                        {(void *)_IO_file_close, (void *)hook_close}};

static size_t hook_table(void *table[JUMP_SLOTS])
{
    size_t replaced = 0;
    for (size_t slot = 0; slot < JUMP_SLOTS; slot++) {
        for (size_t i = 0; i < COUNT_OF(replacements); i++) {
            replaced += table[slot] == replacements[i][0];
            table[slot] = table[slot] == replacements[i][0] ? replacements[i][1] : table[slot];
        }
    }
    return replaced;
}

/* They lie close together, in one section of libc. Gives the number of functions replaced. */
static size_t hook_tables(void **first, void **second)
{
    word start = min_u64((word)first, (word)second) & -(word)getpagesize(),
         size = max_u64((word)first, (word)second) + sizeof _IO_file_jumps - start;
    bool is_protected = dl_iterate_phdr(find_read_only_data, first);
    if (KERNEL(mprotect, start, size, PROT_READ | PROT_WRITE) != 0)
        return 0;
    size_t replaced = hook_table(first) + hook_table(second);
    if (is_protected)
        KERNEL(mprotect, start, size, PROT_READ);
    return replaced;
}

/* A stream's table is named right after its FILE. */
void streams_hook_kind_of(const FILE *stream)
{
    static atomic_bool has_tried;
    void **table = *(void **const *)(stream + 1);
    if (are_hooked && !atomic_exchange(&has_tried, true))
        hook_tables(table, table);
}

/* Another library's constructor may use a stream before ours has run. */
__attribute__((constructor)) static void hook_streams(void)
{
    static atomic_bool has_tried;
    if (has_tried || !probe_settings() || atomic_exchange(&has_tried, true))
        return;
    are_hooked = hook_tables(_IO_file_jumps, _IO_wfile_jumps) == 2 * COUNT_OF(replacements);
    if (!are_hooked)
        probe_state_gap("this libc's streams could not be followed, so stdio's bytes are missing");
}

struct stream_state *stream_look_up(FILE *stream, struct io_file **file)
{
    if (!are_hooked)
        hook_streams();
    struct stream_state *state = are_hooked && stream ? state_for(stream, file) : NULL;
    if (state && !state->is_the_programs) /* the stream is not locked yet */
        state->is_the_programs = true;
    if (state && descriptor_of(stream->_fileno)->file == *file) /* as stream_follow finds it */
        *recent_stream_at(stream) = state;
    return state;
}

void stream_forget(FILE *stream)
{
    struct stream_state *state = trie_find(&states, (word)stream);
    if (state)
        memset(&state->kernel_offset, 0,
               sizeof *state - offsetof(struct stream_state, kernel_offset));
}

void stream_start_buffer(struct stream_state *state)
{
    struct descriptor *descriptor = descriptor_of(stream_of(state)->_fileno);
    state->kernel_offset =
        descriptor->appends ? descriptor_size(descriptor) : offset_now(descriptor);
    state->reported = descriptor->appends ? state->kernel_offset : position_of(state);
}

static void settle_at_exit(void *item, void *unused)
{
    (void)unused;
    struct stream_state *state = item;
    if (state->is_the_programs && !state->is_mapped)
        stream_log_inline_bytes(state, file_of(stream_of(state)));
    state->is_in_call = false;
}

void streams_flush_at_exit(void)
{
    if (!are_hooked)
        return;
    trie_each(&states, settle_at_exit, NULL);
    fcloseall(); /* in glibc, the very function that exit calls: it closes nothing */
}
