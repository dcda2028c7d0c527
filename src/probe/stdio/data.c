/* The calls that read, write, flush or move a stream. */
#include "base/os/threads.h"
#include "probe/stdio/streams.h"
#include "probe/storage/appender.h"

#include <pthread.h>
#include <stdarg.h>

enum call_traits {
    LOCKS = 0,
    UNLOCKED = 1 << 0,
    FOR_MACRO = 1 << 1, /* libc's help for an inlined getc or putc: no call of the program's own */
    FAILS_IF_NONZERO = 1 << 2,
    /* It gives a number of items, whose size is its second argument, or its third. */
    ITEMS = 1 << 3,
    ITEMS_CHECKED = 1 << 4,
};

enum {
    LONGEST_UNTIMED = 1024, /* in bytes */
    QUICK_NS = NS_PER_MS,   /* between two readings of the clock */
    BURST_READINGS = 1024,
    UNTIMED_IN_BURST = 15,
    USER_LOCKS = 0x8000, /* the flag that __fsetlocking sets */
};

/* Unlike pthread_cleanup_push, these also serve a longjmp out of a signal handler. */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int executes);

static void unlock(void *stream)
{
    funlockfile(stream);
}

/* Reading the clock takes as long as a call that the buffer serves. So in a long burst of those,
 * most go without. A program's own large buffer may take a while to copy to. */
static inline bool goes_untimed(struct stream_state *state)
{
    struct burst *burst = &state->burst;
    if (burst->untimed_left > 0 && burst->thread == &tick_latest) {
        burst->untimed_left--;
        return true;
    }
    const FILE *stream = stream_of(state);
    bool is_quick = ticks_now() - burst->timed_at < QUICK_NS &&
                    stream->_IO_buf_end - stream->_IO_buf_base <= BUFSIZ;
    uint16_t count = is_quick ? min_u64(burst->quick_readings + 1, BURST_READINGS) : 0;
    *burst = (struct burst){tick_latest, &tick_latest, count,
                            count == BURST_READINGS ? UNTIMED_IN_BURST : 0};
    return false;
}

/* A library after the probe has served the call itself, as DAOS's libioil does. It keeps its own
 * position, which its seeks change unseen. */
static void take_bypassed_bytes(struct stream_state *state, uint64_t bytes, struct op *op)
{
    op->end = ticks_now();
    op->offset = state->bypassed;
    op->length = bytes;
    op->flags = OP_IS_APPROXIMATE;
    state->bypassed += bytes;
    state->burst = (struct burst){0};
}

__attribute__((always_inline)) static inline long
use_locked(const struct libc_call *call, enum op_kind kind, struct stream_state *state,
           struct io_file *file, enum call_traits traits)
{
    const FILE *stream = (const FILE *)state->node.key;
    bool had_error = stream->_flags & _IO_ERR_SEEN;
    stream_enter(state, file, kind);
    struct op op = {.api = API_STDIO, .kind = kind, .function = function_number(call->real)};
    bool is_untimed = goes_untimed(state);
    op.start = tick_latest;
    nesting_enter(API_STDIO);
    long result = invoke(call);
    bool has_duration =
        state->left_buffer_at ||
        (!is_untimed &&
         (op.kind >= DIRECTIONS || position_of(state) - state->reported + 1 > LONGEST_UNTIMED));
    op.start = is_untimed && has_duration ? state->left_buffer_at : op.start;
    op_end_at(&op, has_duration ? ticks_now() : op.start,
              traits & FAILS_IF_NONZERO ? (int)result != 0
                                        : !had_error && stream->_flags & _IO_ERR_SEEN);
    op.error = op.error ? op.error : state->error;
    op.flags =
        (traits & FOR_MACRO ? OP_IS_INLINE : 0) | (is_untimed && !has_duration ? OP_IS_UNTIMED : 0);
    op.handle = handle_of_fd(stream->_fileno);
    stream_leave(state, &op);
    if (traits & (ITEMS | ITEMS_CHECKED) && result > 0 && !op.length && !op.error &&
        stream->_mode <= 0)
        take_bypassed_bytes(state, (uint64_t)result * call->arguments[traits & ITEMS ? 1 : 2], &op);
    if (op.error && op.length) { /* it got that far first */
        log_part_before_failure(file, op);
        op.length = 0;
    }
    io_log_inline(file, &op);
    return result;
}

static long use(const struct libc_call *call, enum op_kind kind, word address,
                enum call_traits traits)
{
    FILE *stream = (FILE *)address;
    struct io_file *file;
    struct stream_state *state = stream_follow(stream, &file);
    if (!state)
        return invoke(call);
    bool locks =
        !(traits & (UNLOCKED | FOR_MACRO) || is_single_threaded() || stream->_flags & USER_LOCKS);
    struct _pthread_cleanup_buffer cleanup;
    if (locks) {
        flockfile(stream);
        _pthread_cleanup_push(&cleanup, unlock, stream);
    }
    long result = use_locked(call, kind, state, file, traits);
    if (locks)
        _pthread_cleanup_pop(&cleanup, true);
    return result;
}

static long get(const struct libc_call *call, word stream, enum call_traits traits)
{
    return use(call, OP_READ, stream, traits);
}

static long put(const struct libc_call *call, word stream, enum call_traits traits)
{
    return use(call, OP_WRITE, stream, traits);
}

/* dprintf has no stream that the program could see, so it counts as a POSIX write. */
static long print_to_fd(const struct libc_call *call, word fd)
{
    struct descriptor *descriptor = descriptor_of((int)fd);
    struct io_file *file = descriptor->file;
    struct movement movement;
    struct op op = {.kind = OP_WRITE, .handle = handle_of_fd((int)fd)};
    movement_begin(&movement, descriptor, file->number ? CURRENT_OFFSET : 0,
                   file->number && descriptor->appends);
    streams_are_ignored = true;
    long result = invoke_timed(call, &op);
    streams_are_ignored = false;
    op.length = result < 0 ? 0 : (uint64_t)result;
    movement_end(&movement, &op);
    log_transfer(file, &op, 0);
    return file_meter(file, OP_WRITE, result);
}

#define IN ((word)stdin)
#define OUT ((word)stdout)

/* A variadic function with `count` fixed arguments becomes a call of `listed`, which takes a
 * va_list after them: by its address, on x86-64 and AArch64 alike. */
#define FIXED_1 word a
#define FIXED_2 word a, word b
#define FIXED_3 word a, word b, word c
#define PASSED_1 a
#define PASSED_2 a, b
#define PASSED_3 a, b, c
#define LAST_1 a
#define LAST_2 b
#define LAST_3 c
#define WRAP_FORMATTED(id, listed, count, observation)                                             \
    DEFINE_WRAPPER(listed, #listed, observation)                                                   \
    EXPORT long wrap_##id(FIXED_##count, ...) __asm__(#id);                                        \
    long wrap_##id(FIXED_##count, ...)                                                             \
    {                                                                                              \
        static struct real real = {.name = #id};                                                   \
        if (!real.function)                                                                        \
            real.function = real_function(&real_##listed);                                         \
        va_list rest;                                                                              \
        va_start(rest, LAST_##count);                                                              \
        const struct libc_call *call = &(struct libc_call){&real, {PASSED_##count, (word)&rest}};  \
        long result = (observation);                                                               \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

// clang-format off
WRAP(fread,                 get(call, d, ITEMS))
WRAP(fread_unlocked,        get(call, d, ITEMS | UNLOCKED))
WRAP(__fread_chk,           get(call, e, ITEMS_CHECKED))
WRAP(__fread_unlocked_chk,  get(call, e, ITEMS_CHECKED | UNLOCKED))
WRAP(fgets,                 get(call, c, LOCKS))
WRAP(fgets_unlocked,        get(call, c, UNLOCKED))
WRAP(__fgets_chk,           get(call, d, LOCKS))
WRAP(__fgets_unlocked_chk,  get(call, d, UNLOCKED))
WRAP(gets,                  get(call, IN, LOCKS))
WRAP(__gets_chk,            get(call, IN, LOCKS))
WRAP(getline,               get(call, c, LOCKS))
WRAP(getdelim,              get(call, d, LOCKS))
WRAP(__getdelim,            get(call, d, LOCKS))
WRAP(fgetc,                 get(call, a, LOCKS))
WRAP(getc,                  get(call, a, LOCKS))
WRAP(_IO_getc,              get(call, a, LOCKS))
WRAP(getw,                  get(call, a, LOCKS))
WRAP(getchar,               get(call, IN, LOCKS))
WRAP(fgetc_unlocked,        get(call, a, UNLOCKED))
WRAP(getc_unlocked,         get(call, a, UNLOCKED))
WRAP(getchar_unlocked,      get(call, IN, UNLOCKED))
WRAP(__uflow,               get(call, a, FOR_MACRO))
WRAP(__underflow,           get(call, a, FOR_MACRO))
WRAP(fgetwc,                get(call, a, LOCKS))
WRAP(getwc,                 get(call, a, LOCKS))
WRAP(getwchar,              get(call, IN, LOCKS))
WRAP(fgetwc_unlocked,       get(call, a, UNLOCKED))
WRAP(getwc_unlocked,        get(call, a, UNLOCKED))
WRAP(getwchar_unlocked,     get(call, IN, UNLOCKED))
WRAP(fgetws,                get(call, c, LOCKS))
WRAP(fgetws_unlocked,       get(call, c, UNLOCKED))
WRAP(__fgetws_chk,          get(call, d, LOCKS))
WRAP(__fgetws_unlocked_chk, get(call, d, UNLOCKED))

WRAP(fwrite,                put(call, d, ITEMS))
WRAP(fwrite_unlocked,       put(call, d, ITEMS | UNLOCKED))
WRAP(fputs,                 put(call, b, LOCKS))
WRAP(fputs_unlocked,        put(call, b, UNLOCKED))
WRAP(puts,                  put(call, OUT, LOCKS))
WRAP(fputc,                 put(call, b, LOCKS))
WRAP(putc,                  put(call, b, LOCKS))
WRAP(_IO_putc,              put(call, b, LOCKS))
WRAP(putw,                  put(call, b, LOCKS))
WRAP(putchar,               put(call, OUT, LOCKS))
WRAP(fputc_unlocked,        put(call, b, UNLOCKED))
WRAP(putc_unlocked,         put(call, b, UNLOCKED))
WRAP(putchar_unlocked,      put(call, OUT, UNLOCKED))
WRAP(__overflow,            put(call, a, FOR_MACRO))
WRAP(fputwc,                put(call, b, LOCKS))
WRAP(putwc,                 put(call, b, LOCKS))
WRAP(putwchar,              put(call, OUT, LOCKS))
WRAP(fputwc_unlocked,       put(call, b, UNLOCKED))
WRAP(putwc_unlocked,        put(call, b, UNLOCKED))
WRAP(putwchar_unlocked,     put(call, OUT, UNLOCKED))
WRAP(fputws,                put(call, b, LOCKS))
WRAP(fputws_unlocked,       put(call, b, UNLOCKED))

WRAP_FORMATTED(printf,           vprintf,           1, put(call, OUT, LOCKS))
WRAP_FORMATTED(fprintf,          vfprintf,          2, put(call, a, LOCKS))
WRAP_FORMATTED(dprintf,          vdprintf,          2, print_to_fd(call, a))
WRAP_FORMATTED(wprintf,          vwprintf,          1, put(call, OUT, LOCKS))
WRAP_FORMATTED(fwprintf,         vfwprintf,         2, put(call, a, LOCKS))
WRAP_FORMATTED(__printf_chk,     __vprintf_chk,     2, put(call, OUT, LOCKS))
WRAP_FORMATTED(__fprintf_chk,    __vfprintf_chk,    3, put(call, a, LOCKS))
WRAP_FORMATTED(__dprintf_chk,    __vdprintf_chk,    3, print_to_fd(call, a))
WRAP_FORMATTED(__wprintf_chk,    __vwprintf_chk,    2, put(call, OUT, LOCKS))
WRAP_FORMATTED(__fwprintf_chk,   __vfwprintf_chk,   3, put(call, a, LOCKS))
WRAP_FORMATTED(scanf,            vscanf,            1, get(call, IN, LOCKS))
WRAP_FORMATTED(fscanf,           vfscanf,           2, get(call, a, LOCKS))
WRAP_FORMATTED(wscanf,           vwscanf,           1, get(call, IN, LOCKS))
WRAP_FORMATTED(fwscanf,          vfwscanf,          2, get(call, a, LOCKS))
WRAP_FORMATTED(__isoc99_scanf,   __isoc99_vscanf,   1, get(call, IN, LOCKS))
WRAP_FORMATTED(__isoc99_fscanf,  __isoc99_vfscanf,  2, get(call, a, LOCKS))
WRAP_FORMATTED(__isoc99_wscanf,  __isoc99_vwscanf,  1, get(call, IN, LOCKS))
WRAP_FORMATTED(__isoc99_fwscanf, __isoc99_vfwscanf, 2, get(call, a, LOCKS))
WRAP_FORMATTED(__isoc23_scanf,   __isoc23_vscanf,   1, get(call, IN, LOCKS))
WRAP_FORMATTED(__isoc23_fscanf,  __isoc23_vfscanf,  2, get(call, a, LOCKS))
WRAP_FORMATTED(__isoc23_wscanf,  __isoc23_vwscanf,  1, get(call, IN, LOCKS))
WRAP_FORMATTED(__isoc23_fwscanf, __isoc23_vfwscanf, 2, get(call, a, LOCKS))

WRAP(fflush,                use(call, OP_FLUSH, a, FAILS_IF_NONZERO))
WRAP(fflush_unlocked,       use(call, OP_FLUSH, a, FAILS_IF_NONZERO | UNLOCKED))
WRAP(__fpurge,              use(call, OP_FLUSH, a, FOR_MACRO))
WRAP(fseek,                 use(call, OP_SEEK, a, FAILS_IF_NONZERO))
WRAP_64(fseeko,             use(call, OP_SEEK, a, FAILS_IF_NONZERO))
WRAP_64(fsetpos,            use(call, OP_SEEK, a, FAILS_IF_NONZERO))
WRAP(rewind,                use(call, OP_SEEK, a, LOCKS))
// clang-format on
