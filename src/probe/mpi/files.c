/* MPI-IO. As in Darshan, a transfer's size is what was asked for. */
#include "probe/core/core.h"
#include "probe/maps/handles.h"
#include "probe/mpi/hints.h"
#include "probe/mpi/requests.h"
#include "probe/storage/operation.h"
#include "probe/storage/paths.h"
#include "storage/record/mpiio_calls.h"

#include <fcntl.h>
#include <stdlib.h>

#define UNKNOWN_OFFSET UINT64_MAX

struct open_file {
    struct io_file *file;
    uint32_t handle; /* counts the process's opens */
    bool is_sequential;
    bool tells_hints; /* for all the ranks that have it open */
    uint64_t displacement, element_size;
    enum {
        VIEW_WHOLE,
        VIEW_WITH_HOLES,
        VIEW_EMPTY, /* asking where it stands may divide by 0 */
    } view;
};

static struct handle_map open_files;
static atomic_uint latest_handle;

static long invoke_as(const struct libc_call *call, struct op *op)
{
    op->api = API_MPIIO;
    is_within_mpi = true;
    op_start(call->real, op);
    if (op->variant >= MPIIO_SPLIT_READS && op->variant <= MPIIO_NB_WRITES)
        nesting_number(API_MPIIO); /* the call that completes it will need that */
    long result = invoke_int(call);
    op->end = ticks_now();
    nesting_leave(op);
    nesting_adopt(op);
    is_within_mpi = false;
    op->error = result ? EIO : 0; /* MPI's own codes mean nothing outside the process */
    return result;
}

/* ROMIO takes "ufs:" or "daos:" for the kind of file system. */
static struct io_file *file_called(word name)
{
    const char *path = name ? (const char *)name : "";
    size_t prefix = strcspn(path, ":/");
    return *path ? file_hold(file_at(AT_FDCWD,
                                     path[prefix] == ':' && prefix > 1 ? path + prefix + 1 : path))
                 : &excluded_file;
}

static void log_hints(struct io_file *file, const struct op *with, word info)
{
    if (!with->error && mpi_handle(info) != mpi.no_info)
        io_log(file, &(struct op){with->end, with->end, .api = API_MPIIO, .kind = OP_OTHER,
                                  .variant = MPIIO_HINTS, with->parent,
                                  .parent_call = with->parent_call, with->handle, with->function});
}

static long open_file(const struct libc_call *call, word communicator, word name, word mode,
                      word info, word handle)
{
    if (!probe_is_listening() || !mpi_identify())
        return invoke_int(call);
    struct op op = {.kind = OP_OPEN, .length = (uint32_t)mode};
    long result = invoke_as(call, &op);
    int saved_errno = errno, size = 0, rank = 0;
    struct io_file *file = file_called(name);
    struct open_file *open = result == 0 && file->number ? malloc(sizeof *open) : NULL;
    if (open) {
        *open = (struct open_file){file, op.handle = ++latest_handle, mode & mpi.sequential_mode,
                                   .element_size = 1};
        handle_put(&open_files, *(const word *)handle, open);
        (void)MPI(Comm_size, communicator, (word)&size);
        open->tells_hints = MPI(Comm_rank, communicator, (word)&rank) && rank == 0;
    } else if (result == 0 && file->number) {
        probe_lacks_memory();
    }
    op.variant = size == 1 ? MPIIO_INDEP_OPENS : MPIIO_COLL_OPENS;
    io_log(file, &op);
    log_hints(file, &op, info);
    if (open && open->tells_hints && (size > 1 || mpi_handle(info) != mpi.no_info))
        hints_describe(file, *(const word *)handle, info, size > 1);
    errno = saved_errno;
    return result;
}

static long close_file(const struct libc_call *call, word address)
{
    word handle = address ? *(const word *)address : 0;
    struct open_file *open = handle_get(&open_files, handle);
    if (!open)
        return invoke_int(call);
    handle_remove(&open_files, handle);
    struct op op = {.kind = OP_CLOSE, .handle = open->handle};
    long result = invoke_as(call, &op);
    io_log(open->file, &op);
    if (result == 0)
        free(open);
    else
        handle_put(&open_files, handle, open);
    return result;
}

static long delete_file(const struct libc_call *call, word name)
{
    struct op op = {.kind = OP_REMOVE};
    long result = invoke_as(call, &op);
    io_log(file_called(name), &op);
    return result;
}

static long observe(const struct libc_call *call, struct op op)
{
    const struct open_file *open = handle_get(&open_files, call->arguments[0]);
    if (!open)
        return invoke_int(call);
    op.handle = open->handle;
    long result = invoke_as(call, &op);
    io_log(open->file, &op);
    return result;
}

static uint64_t size_of(word type)
{
    int64_t size = 0;
    return MPI(Type_size_x, type, (word)&size) && size > 0 ? (uint64_t)size : 0;
}

static bool has_holes(word type)
{
    int64_t start = 0, extent = 0, true_start = 0, true_extent = 0;
    return !MPI(Type_get_extent_x, type, (word)&start, (word)&extent) ||
           !MPI(Type_get_true_extent_x, type, (word)&true_start, (word)&true_extent) ||
           start != 0 || true_start != 0 || extent != true_extent ||
           (uint64_t)extent != size_of(type);
}

static long set_view(const struct libc_call *call, word displacement, word element, word pattern,
                     word info)
{
    struct open_file *open = handle_get(&open_files, call->arguments[0]);
    if (!open)
        return invoke_int(call);
    struct op op = {.kind = OP_OTHER, .variant = MPIIO_VIEWS, .handle = open->handle};
    long result = invoke_as(call, &op);
    if (result == 0) {
        open->displacement = displacement;
        open->element_size = size_of(element);
        open->view = !size_of(pattern) || !open->element_size ? VIEW_EMPTY
                     : has_holes(pattern)                     ? VIEW_WITH_HOLES
                                                              : VIEW_WHOLE;
    }
    io_log(open->file, &op);
    log_hints(open->file, &op, info);
    if (result == 0 && open->tells_hints && mpi_handle(info) != mpi.no_info)
        hints_describe(open->file, call->arguments[0], info, false);
    return result;
}

static long set_hints(const struct libc_call *call, word handle, word info)
{
    long result = observe(call, (struct op){.kind = OP_OTHER, .variant = MPIIO_HINTS});
    const struct open_file *open = handle_get(&open_files, handle);
    if (result == 0 && open && open->tells_hints && mpi_handle(info) != mpi.no_info)
        hints_describe(open->file, handle, info, false);
    return result;
}

/* Where a transfer starts. Asking for the shared pointer would take a lock, and be out of date. */
enum origin {
    OWN_POINTER,
    GIVEN_OFFSET, /* the second argument, which moves the others along */
    SHARED_POINTER,
};

/* In the view's elements; -1 if it is not known. */
static int64_t position_before(const struct libc_call *call, const struct open_file *open,
                               enum origin origin)
{
    int64_t position = origin == GIVEN_OFFSET ? (int64_t)call->arguments[1] : -1;
    if (open->view == VIEW_EMPTY || open->is_sequential)
        return -1;
    return origin != OWN_POINTER || MPI(File_get_position, call->arguments[0], (word)&position)
               ? position
               : -1;
}

static uint64_t offset_of(word handle, const struct open_file *open, int64_t position)
{
    uint64_t offset = open->displacement + (uint64_t)position * open->element_size;
    return position >= 0 && (open->view == VIEW_WHOLE ||
                             MPI(File_get_byte_offset, handle, (word)position, (word)&offset))
               ? offset
               : UNKNOWN_OFFSET;
}

/* `reads` is the variant that a read of this kind has. */
static long transfer(const struct libc_call *call, enum op_kind way, enum mpiio_call reads,
                     enum origin origin, bool is_large)
{
    word handle = call->arguments[0];
    const struct open_file *open = handle_get(&open_files, handle);
    if (!open)
        return invoke_int(call);
    const word *rest = call->arguments + 2 + (origin == GIVEN_OFFSET); /* count, type, request */
    int64_t position = position_before(call, open, origin);
    struct op op = {
        .kind = way, .variant = reads + way, .offset = UNKNOWN_OFFSET, .handle = open->handle};
    /* Only an independent read's status is sure to tell that the file has ended. */
    bool may_fall_short = way == OP_READ && reads == MPIIO_INDEP_READS;
    word own_status = MPI_STATUS;
    struct libc_call asking = *call;
    word *status = asking.arguments + (rest - call->arguments) + 2;
    *status = may_fall_short && *status <= LAST_IGNORED_STATUS ? own_status : *status;
    long result = invoke_as(&asking, &op);
    int saved_errno = errno, moved;
    if (result == 0) {
        uint64_t count = is_large ? rest[0] : (uint32_t)rest[0];
        op.length = count ? count * size_of(rest[1]) : 0;
        if (may_fall_short && op.length <= INT_MAX &&
            MPI(Get_count, *status, mpi.byte, (word)&moved) && moved >= 0)
            op.length = min_u64(op.length, (uint64_t)moved);
        op.offset = offset_of(handle, open, position);
    }
    if (result == 0 && reads >= MPIIO_SPLIT_READS)
        requests_add(reads == MPIIO_NB_READS ? mpi_handle_at(rest[2], 0) : handle, open->file, &op);
    else
        io_log(open->file, &op);
    errno = saved_errno;
    return result;
}

/* Each has a twin for writing, and both have one for large counts. */
#define WRAP_WAY(function, way, reads, origin)                                                     \
    WRAP_MPI(function, transfer(call, way, reads, origin, false))                                  \
    WRAP_MPI(function##_c, transfer(call, way, reads, origin, true))
#define WRAP_TRANSFERS(before, after, reads, origin)                                               \
    WRAP_WAY(File_##before##read##after, OP_READ, reads, origin)                                   \
    WRAP_WAY(File_##before##write##after, OP_WRITE, reads, origin)
#define WRAP_SPLIT(after, origin)                                                                  \
    WRAP_TRANSFERS(, after##_begin, MPIIO_SPLIT_READS, origin)                                     \
    WRAP_MPI(File_read##after##_end, requests_end_split(call, a))                                  \
    WRAP_MPI(File_write##after##_end, requests_end_split(call, a))

// clang-format off
WRAP_TRANSFERS( ,         , MPIIO_INDEP_READS, OWN_POINTER)
WRAP_TRANSFERS( , _at,      MPIIO_INDEP_READS, GIVEN_OFFSET)
WRAP_TRANSFERS( , _shared,  MPIIO_INDEP_READS, SHARED_POINTER)
WRAP_TRANSFERS( , _all,     MPIIO_COLL_READS,  OWN_POINTER)
WRAP_TRANSFERS( , _at_all,  MPIIO_COLL_READS,  GIVEN_OFFSET)
WRAP_TRANSFERS( , _ordered, MPIIO_COLL_READS,  SHARED_POINTER)
WRAP_TRANSFERS(i,         , MPIIO_NB_READS,    OWN_POINTER)
WRAP_TRANSFERS(i, _at,      MPIIO_NB_READS,    GIVEN_OFFSET)
WRAP_TRANSFERS(i, _shared,  MPIIO_NB_READS,    SHARED_POINTER)
WRAP_TRANSFERS(i, _all,     MPIIO_NB_READS,    OWN_POINTER)
WRAP_TRANSFERS(i, _at_all,  MPIIO_NB_READS,    GIVEN_OFFSET)
WRAP_SPLIT(_all,     OWN_POINTER)
WRAP_SPLIT(_at_all,  GIVEN_OFFSET)
WRAP_SPLIT(_ordered, SHARED_POINTER)

WRAP_MPI(File_open,        open_file(call, a, b, c, d, e))
WRAP_MPI(File_close,       close_file(call, a))
WRAP_MPI(File_delete,      delete_file(call, a))
WRAP_MPI(File_set_view,    set_view(call, b, c, d, f))
WRAP_MPI(File_set_info,    set_hints(call, a, b))
WRAP_MPI(File_sync,        observe(call, (struct op){.kind = OP_FSYNC, .variant = MPIIO_SYNCS}))
WRAP_MPI(File_set_size,    observe(call, (struct op){.kind = OP_TRUNCATE, .length = b}))
WRAP_MPI(File_preallocate, observe(call, (struct op){.kind = OP_ALLOCATE, .length = b}))
WRAP_MPI(File_get_size,    observe(call, (struct op){.kind = OP_STAT}))
// clang-format on
