#include "probe/mpi/requests.h"

#include "base/containers/idmap.h"
#include "probe/core/core.h"
#include "probe/storage/operation.h"

#include <pthread.h>
#include <stdlib.h>

struct request {
    word handle;
    struct io_file *file;
    struct op op;
    size_t position; /* in the array of the call that is waiting for it */
    struct request *next;
};

/* MPI may give a handle out again as soon as its request is complete. So a call first takes the
 * requests that it may complete out of this map, and afterwards puts the others back. */
static struct idmap pending;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t pending_count;

static void conclude(struct request *request, long result, uint16_t flags)
{
    meter_add(METER_IN_FLIGHT, -1);
    request->op.end = ticks_now();
    request->op.error = (uint16_t)(result ? EIO : 0);
    request->op.flags |= flags;
    io_log(request->file, &request->op);
    free(request);
}

static void put(struct request *request)
{
    pthread_mutex_lock(&lock);
    struct request *forgotten = idmap_remove(&pending, request->handle);
    bool is_kept = idmap_put(&pending, request->handle, request);
    pending_count = pending.count;
    pthread_mutex_unlock(&lock);
    if (forgotten)
        conclude(forgotten, 0, OP_IS_UNFINISHED);
    if (!is_kept)
        conclude(request, 0, OP_IS_UNFINISHED);
}

static struct request *take(word handle)
{
    pthread_mutex_lock(&lock);
    struct request *request = idmap_remove(&pending, handle);
    pending_count = pending.count;
    pthread_mutex_unlock(&lock);
    return request;
}

void requests_add(word handle, struct io_file *file, const struct op *op)
{
    struct request *request = malloc(sizeof *request);
    if (!request) {
        probe_lacks_memory();
        return;
    }
    *request = (struct request){handle, file, .op = *op};
    request->op.thread = io_thread_id();
    request->op.flags |= OP_IS_ASYNC;
    meter_add(METER_IN_FLIGHT, 1);
    put(request);
}

/* What MPI does meanwhile is put down to the first of the requests. */
static long invoke_for(const struct libc_call *call, const struct request *request)
{
    is_within_mpi = true;
    nesting_set(API_MPIIO, request->op.call);
    long result = invoke_int(call);
    nesting_set(API_MPIIO, 0);
    is_within_mpi = false;
    return result;
}

long requests_end_split(const struct libc_call *call, word file)
{
    struct request *request = take(file);
    if (!request)
        return invoke_int(call);
    long result = invoke_for(call, request);
    conclude(request, result, 0);
    return result;
}

/* MPI replaces the handle of each request that it completes or frees. */
static long complete_some(const struct libc_call *call, word count, word handles)
{
    struct request *first = NULL;
    for (int i = pending_count && handles ? (int)count : 0; i-- > 0;) {
        struct request *request = take(mpi_handle_at(handles, (size_t)i));
        if (!request)
            continue;
        request->position = (size_t)i;
        request->next = first;
        first = request;
    }
    if (!first)
        return invoke_int(call);
    long result = invoke_for(call, first);
    int saved_errno = errno;
    for (struct request *request = first, *next; request; request = next) {
        next = request->next;
        if (mpi_handle_at(handles, request->position) == request->handle)
            put(request);
        else
            conclude(request, result, 0);
    }
    errno = saved_errno;
    return result;
}

void requests_log_unfinished(void)
{
    size_t position = 0;
    if (!pending_count || pthread_mutex_trylock(&lock) != 0)
        return;
    for (struct request *request; (request = idmap_next(&pending, &position));)
        conclude(request, 0, OP_IS_UNFINISHED);
    idmap_free(&pending);
    pending_count = 0;
    pthread_mutex_unlock(&lock);
}

// clang-format off
WRAP_MPI(Wait,         complete_some(call, 1, a))
WRAP_MPI(Test,         complete_some(call, 1, a))
WRAP_MPI(Request_free, complete_some(call, 1, a))
WRAP_MPI(Waitall,      complete_some(call, a, b))
WRAP_MPI(Testall,      complete_some(call, a, b))
WRAP_MPI(Waitany,      complete_some(call, a, b))
WRAP_MPI(Testany,      complete_some(call, a, b))
WRAP_MPI(Waitsome,     complete_some(call, a, b))
WRAP_MPI(Testsome,     complete_some(call, a, b))
// clang-format on
