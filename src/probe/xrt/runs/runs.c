/* Runs and runlists, up to the point where they are started. */
#include "probe/xrt/runs/runs.h"

#include "base/cursor.h"
#include "probe/core/core.h"
#include "probe/xrt/buffers/addresses.h"
#include "probe/xrt/lifetime.h"
#include "probe/xrt/log.h"
#include "probe/xrt/observers.h"
#include "probe/xrt/runs/arguments.h"
#include "probe/xrt/runs/packets.h"

enum {
    MAX_SCALAR_SIZE = 4096, /* XRT's whole command is no larger */
};

static struct object *add_run(struct event event, struct handle handle)
{
    struct object *run = object_add(EVENT_RUN, handle, 1);
    if (!run)
        return NULL;
    event.object = run->id;
    run->work.kernel = event.other;
    log_event(event, NULL, 0);
    return run;
}

struct object *run_used(const struct call *call, struct handle handle)
{
    struct object *run = object_used(call, handle, EVENT_RUN);
    /* A C handle that we do not know is not a run at all. */
    return run || !handle.control ? run : add_run((struct event){.kind = EVENT_RUN}, handle);
}

static void after_making_run(struct call *call)
{
    struct event event = event_of(call, EVENT_RUN, 0);
    event.other = id_of(object_used(call, call->other, EVENT_KERNEL));
    add_run(event, call->made);
}

const struct observer makes_run = {.after = after_making_run};

static void after_making_runlist(struct call *call)
{
    struct event event =
        event_of(call, EVENT_RUNLIST, id_of(object_add(EVENT_RUNLIST, call->made, 1)));
    event.other = id_of(object_used(call, call->owner, EVENT_CONTEXT));
    log_event(event, NULL, 0);
}

const struct observer makes_runlist = {.after = after_making_runlist};

static bool is_in_other_bank(const struct object *buffer, uint64_t wanted)
{
    return buffer && wanted && ((wanted - 1) ^ buffer->buffer.memory->group) & BANK_MASK;
}

/* An argument can be connected to more banks than the one that the kernel names. Where it is not,
 * XRT gives the kernel a copy of the buffer, or fails for want of a way to make one. */
static void after_setting_buffer(struct call *call)
{
    struct object *run = run_used(call, call->self);
    if (!run)
        return;
    const struct object *buffer = object_used(call, call->other, EVENT_BUFFER);
    bool is_unreachable =
        is_in_other_bank(buffer, wanted_group(call, run)) &&
        !packet_holds_address(call->self, xrt_ask(XRT_BUFFER_ADDRESS, call->other));
    run_set_buffer(call, run, buffer, 0, 0,
                   call->hook->mode | (is_unreachable ? ARGUMENT_IS_UNREACHABLE : 0));
}

static void setting_buffer_failed(struct call *call, const char *text)
{
    const struct object *run = object_find(call->self, EVENT_RUN);
    const struct object *buffer = object_find(call->other, EVENT_BUFFER);
    struct event event = event_of(call, EVENT_FAILURE, 0);
    if (is_in_other_bank(buffer, wanted_group(call, run))) {
        event.mode = FAILURE_OF_BANK;
        event.other = id_of(buffer);
        event.offset = id_of(run);
        event.value = call->number;
        event.size = wanted_group(call, run);
    }
    log_failure_event(call, event, text);
}

const struct observer sets_buffer = {.after = after_setting_buffer, setting_buffer_failed};

static void after_setting_scalar(struct call *call)
{
    struct object *run = run_used(call, call->self);
    struct event event = event_of(call, EVENT_SET_SCALAR, id_of(run));
    event.value = call->number;
    event.mode = call->hook->mode;
    if (!run || addresses_bind_scalar(call, run, &event.mode) || !run_bind(call, run, 0))
        return;
    struct cursor value = cursor_over(call->data, call->size);
    if (event.mode & ARGUMENT_IS_STRAY_ADDRESS)
        ids_set(&run->work.strays, call->number, cursor_uint(&value, sizeof(uint64_t)));
    log_event(event, call->data, min_u64(call->size, MAX_SCALAR_SIZE));
}

const struct observer sets_scalar = {.after = after_setting_scalar};

static void after_adding_run(struct call *call)
{
    struct object *list = object_used(call, call->self, EVENT_RUNLIST);
    const struct object *run = list ? run_used(call, call->other) : NULL;
    if (!run || !ids_set(&list->work.members, list->work.members.count, run->id))
        return;
    struct event event = event_of(call, EVENT_LIST_ADD, list->id);
    event.other = run->id;
    log_event(event, NULL, 0);
}

const struct observer adds_run = {.after = after_adding_run};

static void after_resetting(struct call *call)
{
    struct object *list = object_find(call->self, EVENT_RUNLIST);
    if (!list)
        return;
    list->work.members.count = 0;
    log_event(event_of(call, EVENT_LIST_RESET, list->id), NULL, 0);
}

const struct observer resets_runlist = {.after = after_resetting};

static void after_getting_packet(struct call *call)
{
    struct object *run = object_find(call->self, EVENT_RUN);
    if (run)
        run->work.gave_packet = true;
}

const struct observer gets_packet = {.after = after_getting_packet};
