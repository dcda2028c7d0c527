/* Runs and runlists, up to the point where they are started. */
#include "probe/xrt/runs.h"

#include "base/cursor.h"
#include "probe/core.h"
#include "probe/xrt/log.h"
#include "probe/xrt/observers.h"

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

const struct parameter *run_parameter(const struct object *run, size_t index)
{
    const struct object *kernel = object_by_id(run->work.kernel);
    return kernel && index < kernel->kernel.parameter_count ? &kernel->kernel.parameters[index]
                                                            : NULL;
}

static bool bind(const struct call *call, struct object *run, uint64_t buffer)
{
    if (call->number < MAX_ARGUMENTS)
        return ids_set(&run->work.members, call->number, buffer);
    probe_gap("arguments after the first %d are not recorded", MAX_ARGUMENTS);
    return false;
}

void run_set_buffer(const struct call *call, struct object *run, const struct object *buffer,
                    uint64_t offset, enum argument_mode mode)
{
    if (!bind(call, run, id_of(buffer)) || !buffer)
        return;
    struct event event = event_of(call, EVENT_SET_BUFFER, run->id);
    event.other = buffer->id;
    event.value = call->number;
    event.offset = offset;
    event.mode = mode;
    log_event(event, NULL, 0);
}

static void after_setting_buffer(struct call *call)
{
    struct object *run = run_used(call, call->self);
    if (run)
        run_set_buffer(call, run, object_used(call, call->other, EVENT_BUFFER), 0,
                       call->hook->mode);
}

const struct observer sets_buffer = {.after = after_setting_buffer};

static struct object *buffer_at_address(uint64_t address)
{
    struct range rest = range_at(address, 1);
    struct span found;
    struct object *buffer = NULL;
    if (spans_next(&registry.device_ranges, &rest, &found) && found.value)
        buffer = object_by_id(*(const uint64_t *)found.value);
    return buffer && !xrt->edge->has_died(buffer->watched) ? buffer : NULL;
}

/* A replay's buffers have other addresses, so an address is recorded as the buffer that it is in.
 * Memory banks can start at 0, so a true scalar counts as one only if it is too large for a size.
 */
static bool set_address(const struct call *call, struct object *run)
{
    struct cursor value = cursor_over(call->data, call->size);
    uint64_t address = cursor_uint(&value, 8);
    const struct parameter *parameter = run_parameter(run, call->number);
    bool takes_buffer =
        parameter && (parameter->type == PARAMETER_GLOBAL || parameter->type == PARAMETER_CONSTANT);
    if (call->size != 8 || (!takes_buffer && address <= UINT32_MAX))
        return false;
    const struct object *buffer = buffer_at_address(address);
    if (buffer)
        run_set_buffer(call, run, buffer, address - buffer->buffer.address,
                       call->hook->mode | ARGUMENT_IS_ADDRESS);
    else if (takes_buffer && address > UINT32_MAX)
        probe_gap("a kernel was given a device address that is in none of the recorded buffers");
    return buffer;
}

static void after_setting_scalar(struct call *call)
{
    struct object *run = run_used(call, call->self);
    if (!run || set_address(call, run) || !bind(call, run, 0))
        return;
    struct event event = event_of(call, EVENT_SET_SCALAR, run->id);
    event.value = call->number;
    event.mode = call->hook->mode;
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
