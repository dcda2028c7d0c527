#include "probe/xrt/runs/flights.h"

#include "probe/xrt/buffers/bindings.h"
#include "probe/xrt/buffers/looks.h"
#include "probe/xrt/buffers/memory.h"
#include "probe/xrt/runs/packets.h"
#include "probe/xrt/window.h"

#include <stdlib.h>

void flight_leave_queue(struct object *object)
{
    struct work *work = &object->work;
    if (!work->earlier && registry.earliest != object)
        return;
    *(work->earlier ? &work->earlier->work.later : &registry.earliest) = work->later;
    *(work->later ? &work->later->work.earlier : &registry.latest) = work->earlier;
    work->earlier = work->later = NULL;
}

void flight_join_queue(struct object *object)
{
    flight_leave_queue(object);
    object->work.earlier = registry.latest;
    *(registry.latest ? &registry.latest->work.later : &registry.earliest) = object;
    registry.latest = object;
}

void flight_land(struct flight *flight, bool has_completed)
{
    for (size_t i = 0; i < flight->binding_count; i++) {
        struct object *buffer = object_by_id(flight->bindings[i].buffer);
        if (buffer)
            buffer_leave_flight(buffer);
    }
    if (has_completed)
        looks_after(flight);
    else
        looks_abandon(flight);
    flight->number = 0;
    flight->binding_count = 0;
}

void work_free(struct object *work)
{
    flight_land(&work->work.flight, false);
    flight_land(&work->work.displaced, false);
    flight_leave_queue(work);
    free(work->work.flight.bindings);
    free(work->work.displaced.bindings);
    free(work->work.members.items);
    free(work->work.strays.items);
}

void flight_take_buffer(const struct bound_buffer *binding)
{
    struct object *buffer = object_by_id(binding->buffer);
    buffer_enter_flight(buffer);
    buffer->buffer.was_bound = window_is_open();
    buffer->buffer.memory->was_bound = true;
}

void frame_bind_late(const struct object *run, struct object *scratchpad)
{
    for (struct object *work = registry.earliest; work; work = work->work.later) {
        struct flight *flight = &work->work.flight;
        for (size_t i = 0; i < runs_of(work).count; i++)
            if (runs_of(work).items[i] == run->id &&
                bindings_add(flight, scratchpad->id, run->work.kernel, MAX_ARGUMENTS))
                flight_take_buffer(&flight->bindings[flight->binding_count - 1]);
    }
}
