#include "probe/xrt/runs/arguments.h"

#include "probe/core/core.h"
#include "probe/xrt/log.h"

const struct parameter *run_parameter(const struct object *run, size_t index)
{
    const struct object *kernel = object_by_id(run->work.kernel);
    return kernel && index < kernel->kernel.parameter_count ? &kernel->kernel.parameters[index]
                                                            : NULL;
}

bool run_bind(const struct call *call, struct object *run, uint64_t buffer)
{
    if (call->number < run->work.strays.count)
        run->work.strays.items[call->number] = 0;
    if (call->number < MAX_ARGUMENTS)
        return ids_set(&run->work.members, call->number, buffer);
    probe_gap("arguments after the first %d are not recorded", MAX_ARGUMENTS);
    return false;
}

uint64_t wanted_group(const struct call *call, const struct object *run)
{
    const struct parameter *parameter = run ? run_parameter(run, call->number) : NULL;
    return parameter ? parameter->group : 0;
}

void run_set_buffer(const struct call *call, struct object *run, const struct object *buffer,
                    uint64_t offset, uint64_t window, uint64_t mode)
{
    if (!run_bind(call, run, id_of(buffer)) || !buffer)
        return;
    struct event event = event_of(call, EVENT_SET_BUFFER, run->id);
    event.other = buffer->id;
    event.value = call->number;
    event.offset = offset;
    event.size = wanted_group(call, run);
    event.mode = mode;
    log_event(event, &window, window ? sizeof window : 0);
}
