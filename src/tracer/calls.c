#include "tracer/calls.h"

#include "storage/record/open_flags.h"
#include "tracer/rings.h"
#include "tracer/system_calls.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum {
    /* The kernel's own errors, after which it makes the call again or gives EINTR. */
    FIRST_RESTART = 512,
    LAST_RESTART = 516,
    MARKS_CLOSE_ON_EXEC = 1 << 2,
    CREAT_FLAGS = O_WRONLY | O_CREAT | O_TRUNC,
};

#define CURRENT_OFFSET UINT64_MAX

/* Each gets an operation with the call's kind, times, error, handle, offset and length. */
typedef void call_finisher(struct traced_thread *thread, struct op op, int64_t result);

static uint64_t argument(const struct traced_call *call, uint8_t position, uint64_t absent)
{
    return position ? call->arguments[position - 1] : absent;
}

static int fd_of(const struct traced_call *call, size_t side)
{
    return (int)argument(call, side ? call->known->other_fd : call->known->fd, (uint64_t)AT_FDCWD);
}

static struct traced_file *file_behind(const struct traced_call *call, size_t side)
{
    return call->descriptions[side] ? call->descriptions[side]->file : NULL;
}

static void log_on(struct traced_thread *thread, const struct traced_file *file, struct op op)
{
    if (thread->call.is_logged)
        stream_log(&thread->process->stream, file, thread->call.files[1], op,
                   thread->call.known->name);
}

static void finish_on_descriptor(struct traced_thread *thread, struct op op, int64_t result)
{
    (void)result;
    log_on(thread, file_behind(&thread->call, 0), op);
}

static void finish_on_path(struct traced_thread *thread, struct op op, int64_t result)
{
    (void)result;
    const struct traced_call *call = &thread->call;
    const struct description *folder =
        descriptors_known(&thread->process->descriptors, fd_of(call, 0));
    op.handle = folder && folder->file == call->files[0] ? op.handle : 0;
    log_on(thread, call->files[0], op);
}

static void finish_open(struct traced_thread *thread, struct op op, int64_t result)
{
    const struct traced_call *call = &thread->call;
    uint64_t how[] = {(uint32_t)argument(call, call->known->flags, CREAT_FLAGS), (mode_t)op.length};
    if (call->known->form == OPENS_BY_HOW)
        thread_peek(thread, argument(call, call->known->flags, 0), how, sizeof how);
    bool is_nameless = (how[0] & O_TMPFILE) == O_TMPFILE;
    op.offset = open_flags_to_record(how[0]);
    op.length = how[0] & O_CREAT || is_nameless ? how[1] : 0;
    op.handle = op.error ? 0 : (uint32_t)result + 1;
    const struct traced_file *named = call->files[0];
    if (op.error || !named) {
        log_on(thread, named, op);
        return;
    }
    /* A walk climbs back by "..", which would give all the later files new, longer names. */
    bool climbs = strcmp(basename(named->name), "..") == 0;
    bool asks_kernel = is_nameless || climbs || path_names_descriptor(named->name);
    const struct description *opened = descriptors_open(
        &thread->process->descriptors, thread->id, (int)result, asks_kernel ? NULL : named, how[0]);
    log_on(thread, opened ? opened->file : named, op);
}

/* Sets the offset of a read or write that has its length. */
static void place_transfer(struct traced_thread *thread, size_t side, struct op *op, bool appends)
{
    const struct traced_call *call = &thread->call;
    struct description *description = call->descriptions[side];
    uint64_t moved = op->error ? 0 : op->length;
    bool is_given = op->offset != CURRENT_OFFSET;
    appends = op->kind == OP_WRITE && (appends || description->appends);
    if (description->file->class != PATH_IS_RECORDED || (is_given && !appends))
        return;
    if (is_given) {
        op->offset = range_size((struct range){moved, size_behind(thread->id, fd_of(call, side))});
    } else if (description->is_counted && !appends) {
        op->offset = description->offset;
        description->offset += moved;
    } else {
        description_refresh(description, thread->id, fd_of(call, side));
        op->offset = range_size((struct range){moved, description->offset});
    }
    op->flags |= call->is_raced || description->movers > 1 ? OP_IS_APPROXIMATE : 0;
}

static void log_transfer(struct traced_thread *thread, size_t side, struct op op, uint64_t address,
                         bool appends)
{
    const struct traced_file *file = file_behind(&thread->call, side);
    if (!file)
        return;
    op.handle = (uint32_t)fd_of(&thread->call, side) + 1;
    place_transfer(thread, side, &op, appends);
    op.flags |= alignment_flags(file->status.block_size, op.offset, address);
    log_on(thread, file, op);
}

static void finish_transfer(struct traced_thread *thread, struct op op, int64_t result)
{
    const struct traced_call *call = &thread->call;
    op.offset = argument(call, call->known->offset, CURRENT_OFFSET);
    op.length = op.error ? op.length : (uint64_t)result;
    log_transfer(thread, 0, op, call->known->form == TRANSFERS ? call->arguments[1] : 0,
                 argument(call, call->known->flags, 0) & RWF_APPEND);
}

/* Its offsets are given by address, and it moves them on. */
static void finish_copy(struct traced_thread *thread, struct op op, int64_t result)
{
    const struct traced_call *call = &thread->call;
    const struct traced_file *from = file_behind(call, 0), *to = file_behind(call, 1);
    op.length = op.error ? op.length : (uint64_t)result;
    op.flags = from && to && from->class == PATH_IS_RECORDED && to->class == PATH_IS_RECORDED
                   ? OP_IS_HALF
                   : 0;
    for (size_t side = 0; side < DIRECTIONS; side++) {
        uint64_t address =
            argument(call, side ? call->known->other_offset : call->known->offset, 0);
        op.kind = side;
        op.offset = address ? 0 : CURRENT_OFFSET;
        if (address && thread_peek(thread, address, &op.offset, sizeof op.offset) && !op.error)
            op.offset -= op.length;
        log_transfer(thread, side, op, 0, false);
    }
}

static void finish_seek(struct traced_thread *thread, struct op op, int64_t result)
{
    op.offset = op.error ? 0 : (uint64_t)result;
    if (thread->call.descriptions[0] && !op.error)
        thread->call.descriptions[0]->offset = op.offset;
    finish_on_descriptor(thread, op, result);
}

static void finish_mapping(struct traced_thread *thread, struct op op, int64_t result)
{
    if (!op.error)
        rings_note_mapping(thread, fd_of(&thread->call, 0), op.offset, (uint64_t)result);
    finish_on_descriptor(thread, op, result);
}

static void close_descriptor(struct traced_thread *thread, int fd, struct op op)
{
    struct descriptors *table = &thread->process->descriptors;
    const struct description *closed = descriptors_known(table, fd);
    if (closed)
        log_on(thread, closed->file,
               (struct op){op.end, op.end, .thread = op.thread, .kind = OP_CLOSE,
                           .handle = (uint32_t)fd + 1});
    descriptors_set(table, fd, NULL);
}

static void finish_duplicate(struct traced_thread *thread, struct op op, int64_t result)
{
    if (!op.error && result != fd_of(&thread->call, 0)) {
        close_descriptor(thread, (int)result, op);
        descriptors_set(&thread->process->descriptors, (int)result, thread->call.descriptions[0]);
    }
    op.kind = OP_DUP;
    op.offset = op.error ? 0 : (uint64_t)result + 1;
    finish_on_descriptor(thread, op, result);
}

static void finish_closing_range(struct traced_thread *thread, struct op op, int64_t result)
{
    const uint64_t *arguments = thread->call.arguments;
    for (uint64_t fd = (uint32_t)arguments[0];
         result == 0 && !(arguments[2] & MARKS_CLOSE_ON_EXEC) && fd <= (uint32_t)arguments[1] &&
         fd < thread->process->descriptors.count;
         fd++)
        close_descriptor(thread, (int)fd, op);
}

static void finish_control(struct traced_thread *thread, struct op op, int64_t result)
{
    const struct traced_call *call = &thread->call;
    int command = (int)call->arguments[1];
    struct flock lock = {0};
    if (command == F_DUPFD || command == F_DUPFD_CLOEXEC)
        finish_duplicate(thread, op, result);
    if (command == F_SETFL && call->descriptions[0] && !op.error)
        call->descriptions[0]->appends = call->arguments[2] & O_APPEND;
    if (command != F_SETLK && command != F_SETLKW && command != F_OFD_SETLK &&
        command != F_OFD_SETLKW)
        return;
    thread_peek(thread, call->arguments[2], &lock, sizeof lock);
    op.kind = OP_LOCK;
    op.variant = variant_of_record_lock(&lock);
    op.offset = (uint64_t)lock.l_start;
    op.length = (uint64_t)lock.l_len;
    op.flags = lock.l_whence != SEEK_SET || lock.l_len < 0 ? OP_IS_APPROXIMATE : 0;
    finish_on_descriptor(thread, op, result);
}

static void finish_lock(struct traced_thread *thread, struct op op, int64_t result)
{
    op.variant = variant_of_flock(thread->call.arguments[1]);
    finish_on_descriptor(thread, op, result);
}

static void finish_submitting(struct traced_thread *thread, struct op op, int64_t result)
{
    (void)op;
    if (result > 0 && thread->call.is_logged)
        stream_state_gap(
            &thread->process->stream,
            "a traced process used io_submit without libc; those operations are missing");
}

static void finish_on_ring(struct traced_thread *thread, struct op op, int64_t result)
{
    (void)op;
    rings_leave_call(thread, result);
}

static call_finisher *const finishers[CALL_FORMS] = {
    [ON_DESCRIPTOR] = finish_on_descriptor,
    [ON_PATH] = finish_on_path,
    [ON_TWO_PATHS] = finish_on_path,
    [OPENS] = finish_open,
    [OPENS_BY_HOW] = finish_open,
    [TRANSFERS] = finish_transfer,
    [TRANSFERS_VECTOR] = finish_transfer,
    [COPIES] = finish_copy,
    [SEEKS] = finish_seek,
    [MAPS] = finish_mapping,
    [DUPLICATES] = finish_duplicate,
    [CLOSES] = finish_on_descriptor,
    [CLOSES_RANGE] = finish_closing_range,
    [CONTROLS] = finish_control,
    [LOCKS] = finish_lock,
    [SUBMITS] = finish_submitting,
    [CONCERNS_RING] = finish_on_ring,
};

static bool moves_offset(const struct traced_call *call)
{
    const struct system_call *known = call->known;
    return known->form == COPIES ||
           ((known->form == TRANSFERS || known->form == TRANSFERS_VECTOR) &&
            argument(call, known->offset, CURRENT_OFFSET) == CURRENT_OFFSET);
}

/* A call that is left to the probe looks nothing up. */
static void take_description(struct traced_thread *thread, size_t side)
{
    struct traced_call *call = &thread->call;
    struct descriptors *table = &thread->process->descriptors;
    int fd = fd_of(call, side);
    struct description *description = call->descriptions[side] = description_hold(
        call->is_logged && call->known->form != CLOSES ? descriptors_find(table, thread->id, fd)
                                                       : descriptors_known(table, fd));
    if (description && moves_offset(call))
        call->is_raced |= description->movers++ > 0;
}

void call_abandon(struct traced_thread *thread)
{
    struct traced_call *call = &thread->call;
    for (size_t side = 0; call->known && side < 2; side++) {
        if (call->descriptions[side] && moves_offset(call))
            call->descriptions[side]->movers--;
        description_release(call->descriptions[side]);
        traced_file_release(call->files[side]);
    }
    *call = (struct traced_call){0};
}

/* A descriptor is forgotten before it is closed, since another thread may then have its number. */
void call_enter(struct traced_thread *thread, uint64_t number, const uint64_t arguments[6],
                uint64_t address)
{
    struct traced_call *call = &thread->call;
    const struct system_call *known = system_call_with(number);
    bool goes_on = call->is_restarted && known == call->known &&
                   memcmp(arguments, call->arguments, sizeof call->arguments) == 0;
    /* A signal's handler may make other calls before an interrupted one goes on. */
    if (goes_on || (!known && call->is_restarted)) {
        call->is_restarted = !goes_on;
        return;
    }
    call_abandon(thread);
    if (!known || (known->form == MAPS && arguments[known->flags - 1] & MAP_ANONYMOUS))
        return;
    call->known = known;
    memcpy(call->arguments, arguments, sizeof call->arguments);
    call->is_logged = !process_leaves_to_probe(thread, address);
    if (known->form == CONCERNS_RING)
        rings_enter_call(thread);
    else if (known->fd && !known->path)
        take_description(thread, 0);
    if (known->form == COPIES)
        take_description(thread, 1);
    if (known->path && call->is_logged)
        call->files[0] = thread_file_at(thread, fd_of(call, 0), argument(call, known->path, 0));
    if (known->other_path && call->is_logged)
        call->files[1] =
            thread_file_at(thread, fd_of(call, 1), argument(call, known->other_path, 0));
    if (known->form == CLOSES)
        descriptors_set(&thread->process->descriptors, fd_of(call, 0), NULL);
    call->start = clock_now();
}

void call_leave(struct traced_thread *thread, int64_t result)
{
    struct traced_call *call = &thread->call;
    const struct system_call *known = call->known;
    if (!known || call->is_restarted)
        return;
    call->is_restarted =
        -result >= FIRST_RESTART && -result <= LAST_RESTART && known->form != CONCERNS_RING;
    if (call->is_restarted)
        return;
    int fd = fd_of(call, 0);
    struct op op = {call->start,
                    clock_now(),
                    argument(call, known->offset, 0),
                    argument(call, known->length, 0),
                    .thread = (uint32_t)thread->id,
                    .kind = known->kind,
                    .error = result < 0 && result > -4096 ? (uint16_t)-result : 0,
                    .handle = fd < 0 ? 0 : (uint32_t)fd + 1};
    finishers[known->form](thread, op, result);
    call_abandon(thread);
}
