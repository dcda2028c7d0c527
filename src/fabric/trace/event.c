#include "fabric/trace/event.h"

const char *const cycle_kind_names[CYCLE_KINDS + 1] = {
    "node_fire",    "node_stall_in",    "node_stall_out",  "route_use",
    "config_write", "invocation_start", "invocation_done", "device_error"};

enum {
    IS_EARLY = 8,
    HAS_STAMP = 16,
    EVENT_FIELDS = 10,
};

void event_encode(const struct cycle_event *event, uint64_t *previous_cycle, struct bytes *out)
{
    const struct stamp *stamp = &event->stamp;
    bool has_stamp = event->flags | stamp->invocation | stamp->epoch | stamp->core;
    const uint64_t fields[EVENT_FIELDS] = {event->kind | (event->is_early ? IS_EARLY : 0) |
                                               (has_stamp ? HAS_STAMP : 0),
                                           zigzag(event->cycle - *previous_cycle),
                                           (uint32_t)(event->element + 1),
                                           event->lane,
                                           event->arg0,
                                           event->arg1,
                                           event->flags,
                                           stamp->invocation,
                                           stamp->epoch,
                                           stamp->core};
    uint8_t room[EVENT_FIELDS * VARINT_MAX_SIZE], *end = room;
    for (size_t i = 0; i < (has_stamp ? EVENT_FIELDS : EVENT_FIELDS - 4); i++)
        end = put_varint(end, fields[i]);
    bytes_append(out, room, (size_t)(end - room));
    *previous_cycle = event->cycle;
}

bool event_decode(struct cursor *in, const struct design *design, uint64_t *previous_cycle,
                  struct cycle_event *event)
{
    if (in->left == 0)
        return false;
    uint64_t what = cursor_varint(in);
    *event = (struct cycle_event){.kind = what % CYCLE_KINDS, .is_early = what & IS_EARLY};
    event->cycle = *previous_cycle += unzigzag(cursor_varint(in));
    event->element = (uint32_t)(cursor_varint(in) - 1);
    event->lane = (uint8_t)cursor_varint(in);
    event->arg0 = (uint32_t)cursor_varint(in);
    event->arg1 = (uint32_t)cursor_varint(in);
    if (what & HAS_STAMP) {
        event->flags = (uint16_t)cursor_varint(in);
        event->stamp.invocation = cursor_varint(in);
        event->stamp.epoch = cursor_varint(in);
        event->stamp.core = cursor_varint(in);
    }
    if (event->element != NO_INDEX && event->element >= design->count.elements)
        cursor_take(in, UINT64_MAX);
    return !in->failed;
}
