#include "device/context.h"

#include "base/containers/idmap.h"
#include "base/os/clock.h"
#include "device/lock.h"
#include "device/submission.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

struct context {
    struct settings settings;
    struct unit_images images;
    struct submission *first, *last; /* the first is being executed */
    uint64_t submitted, finished;
    pthread_t thread;
    bool has_thread, is_closing;
};

static struct idmap contexts;
static uint32_t last_handle;

int context_create(struct create_context_request *request, const struct settings *settings)
{
    if (settings->most_contexts && contexts.count >= settings->most_contexts)
        return EINVAL;
    struct context *context = calloc(1, sizeof *context);
    if (!context || !idmap_put(&contexts, last_handle + 1, context)) {
        free(context);
        return ENOMEM;
    }
    context->settings = *settings;
    request->handle = ++last_handle;
    request->doorbell = UINT32_MAX;
    request->sync_object = 0; /* with none, XRT waits through REQUEST_WAIT */
    return 0;
}

int context_configure(const struct configure_context_request *request)
{
    struct context *context = idmap_get(&contexts, request->handle);
    if (!context)
        return EINVAL;
    /* The other parameters attach debug buffers, to which this device has nothing to write. */
    if (request->parameter != CONFIGURE_UNITS)
        return 0;
    struct cursor units = cursor_over((const void *)(uintptr_t)request->value, request->value_size);
    uint16_t count = (uint16_t)cursor_uint(&units, 8);
    for (unsigned i = 0; i < count && i < MAX_KERNELS; i++) {
        struct buffer *image = memory_by_handle((uint32_t)cursor_uint(&units, 8));
        if (!image || context->images.buffers[i])
            return EINVAL;
        context->images.buffers[i] = buffer_hold(image);
    }
    return 0;
}

static void finish_first(struct context *context)
{
    struct submission *submission = context->first;
    context->first = submission->next;
    context->finished++;
    submission_finish(submission);
}

static void *serve(void *argument)
{
    struct context *context = argument;
    device_lock();
    while (context->first || !context->is_closing) {
        struct submission *submission = context->first;
        if (!submission) {
            device_await_change(NO_DEADLINE);
            continue;
        }
        device_unlock();
        submission_execute(submission, &context->settings);
        device_lock();
        finish_first(context);
        device_announce_change();
    }
    device_unlock();
    return NULL;
}

/* The thread blocks every signal, so that the program's handlers run where it expects them. */
static int start_thread(struct context *context)
{
    sigset_t all, original;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &original);
    int failure = pthread_create(&context->thread, NULL, serve, context);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    context->has_thread = !failure;
    return failure;
}

static void abort_work(struct context *context)
{
    for (struct submission *submission = context->first; submission; submission = submission->next)
        submission->aborted = true;
}

int context_submit(struct submit_request *request)
{
    struct context *context = idmap_get(&contexts, request->context);
    struct buffer *packet = memory_by_handle(request->command);
    if (!context || !packet || !packet->packet.words || request->type != 0 ||
        request->command_count != 1)
        return EINVAL;
    int failure = context->has_thread ? 0 : start_thread(context);
    if (failure)
        return failure;
    /* An abort names its target by a pointer into XRT, which means nothing to a driver. */
    if (packet_opcode(&packet->packet) == OPCODE_ABORT)
        abort_work(context);
    struct submission *submission = submission_read(packet, &context->images);
    if (!submission)
        return ENOMEM;
    *(context->first ? &context->last->next : &context->first) = submission;
    context->last = submission;
    request->sequence = context->submitted++;
    device_announce_change();
    return 0;
}

int context_wait(const struct wait_request *request)
{
    uint64_t deadline =
        request->timeout_ms ? clock_now() + (uint64_t)request->timeout_ms * NS_PER_MS : NO_DEADLINE;
    for (bool in_time = true;; in_time = device_await_change(deadline)) {
        /* Another thread may destroy the context meanwhile. */
        const struct context *context = idmap_get(&contexts, request->context);
        if (!context || request->sequence >= context->submitted)
            return EINVAL;
        if (request->sequence < context->finished)
            return 0;
        if (!in_time)
            return ETIME;
    }
}

int context_destroy(uint32_t handle)
{
    struct context *context = idmap_remove(&contexts, handle);
    if (!context)
        return EINVAL;
    context->is_closing = true;
    abort_work(context);
    device_announce_change();
    if (context->has_thread) {
        device_unlock();
        pthread_join(context->thread, NULL);
        device_lock();
    }
    for (unsigned i = 0; i < MAX_KERNELS; i++)
        buffer_release(context->images.buffers[i]);
    free(context);
    return 0;
}

void contexts_part_from_parent(void)
{
    struct context *context;
    for (size_t position = 0; (context = idmap_next(&contexts, &position));) {
        context->has_thread = false;
        while (context->first) {
            context->first->state = STATE_ABORTED;
            context->first->completed = 0;
            finish_first(context);
        }
    }
}
