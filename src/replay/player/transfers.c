/* Fills and moves buffers as the program did: a write with no sync replays with no sync. */
#include "replay/player/actions.h"

#include "accel/rules.h"
#include "base/alloc.h"

static uint8_t *mapping_of(const struct player *player, const struct step *step,
                           struct error *error)
{
    uint8_t *host = twin_of(player, memory_of(step))->host;
    if (host)
        return host + step->range.start;
    error_set(error, "the host has no mapping of it");
    return NULL;
}

static uint8_t *own_buffer(struct player *player, size_t size)
{
    player->buffer.size = 0;
    require_memory(bytes_extend(&player->buffer, size));
    return player->buffer.data;
}

static bool is_call(const struct step *step)
{
    return cause_of(&step->event) == DATA_CALL && step->object->kind == EVENT_BUFFER;
}

static bool sync_range(struct player *player, const struct event *event, enum sync_mode direction,
                       struct error *error)
{
    return xrt_call(BO_SYNC,
                    WORDS(handle_of(player, event->object), direction, event->size, event->offset),
                    NULL, error);
}

bool write_data(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    if (!has_blob(event))
        return true;
    uint8_t *bytes =
        is_call(step) ? own_buffer(player, event->size) : mapping_of(player, step, error);
    if (!bytes || !blob_read(player->blobs, (struct blob){step->tail, event->size}, bytes, error))
        return false;
    if (is_call(step))
        return xrt_call(
            BO_WRITE,
            WORDS(handle_of(player, event->object), (word)bytes, event->size, event->offset), NULL,
            error);
    /* Its sync was replayed earlier, before these bytes were known. */
    return cause_of(event) != DATA_LATE || step->object->kind != EVENT_BUFFER ||
           sync_range(player, event, SYNC_TO_DEVICE, error);
}

bool sync_buffer(struct player *player, const struct step *step, struct error *error)
{
    return sync_range(player, &step->event,
                      step->event.mode == SYNC_TO_DEVICE ? SYNC_TO_DEVICE : SYNC_FROM_DEVICE,
                      error);
}

bool read_data(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    if (!shows_results(step) && !(is_call(step) && has_blob(event)))
        return true;
    uint8_t *bytes =
        is_call(step) ? own_buffer(player, event->size) : mapping_of(player, step, error);
    if (!bytes || (is_call(step) && !xrt_call(BO_READ,
                                              WORDS(handle_of(player, event->object), (word)bytes,
                                                    event->size, event->offset),
                                              NULL, error)))
        return false;
    return !shows_results(step) ||
           verifier_compare(&player->verifier, step, bytes, player->blobs, error);
}

bool copy_buffer(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    return xrt_call(BO_COPY,
                    WORDS(handle_of(player, event->object), handle_of(player, event->other),
                          event->size, event->value, event->offset),
                    NULL, error);
}
