/* Makes, sets up and destroys XRT's objects, each through the constructor that was recorded. */
#include "replay/xrt/actions.h"

#include "base/app/alloc.h"

#include <stdlib.h>
#include <sys/mman.h>

struct replica *add_replica(struct player *player, const struct step *step)
{
    struct replica *replica = xcalloc(1, sizeof *replica);
    replica->id = step->event.object;
    require_memory(idmap_put(&player->replicas, replica->id, replica));
    return replica;
}

/* The place for the object that the step makes. */
static word new_handle(struct player *player, const struct step *step)
{
    return (word)&add_replica(player, step)->handle;
}

static bool is_recorded(uint64_t id, struct error *error)
{
    return id || fail(error, "it needs an object whose making was not recorded");
}

bool make_device(struct player *player, const struct step *step, struct error *error)
{
    const struct directions *directions = &player->shared->directions;
    word device = new_handle(player, step);
    bool is_chosen = directions->has_device;
    uint64_t index = is_chosen ? directions->device : step->event.value;
    for (size_t i = 0; i < directions->substitute_count; i++) {
        if (directions->substitutes[i].recorded == step->event.value) {
            index = directions->substitutes[i].device;
            is_chosen = true;
        }
    }
    struct cursor texts = step->tail;
    cursor_text(&texts);
    /* On another machine no device has that address, and the first one stands in. */
    if (!is_chosen && (step->event.mode & DEVICE_BY_ADDRESS) &&
        xrt_call(DEVICE_AT_ADDRESS, WORDS(device, edge_string(cursor_text(&texts))), NULL, error))
        return true;
    return xrt_call(DEVICE_AT_INDEX, WORDS(device, index), NULL, error);
}

bool make_module(struct player *player, const struct step *step, struct error *error)
{
    struct cursor name = step->tail;
    return is_recorded(step->event.other, error) &&
           xrt_call(step->tail.left ? MODULE_NAMED : MODULE_NEW,
                    WORDS(new_handle(player, step), handle_of(player, step->event.other),
                          edge_string(cursor_text(&name))),
                    NULL, error);
}

static word read_config(struct cursor entries, bool has_texts)
{
    edge_config_clear();
    while (entries.left > 0) {
        const char *key = cursor_text(&entries);
        edge_config_add(key, cursor_text(&entries));
    }
    return edge_config(has_texts);
}

bool make_context(struct player *player, const struct step *step, struct error *error)
{
    static const enum xrt_call constructors[][3] = {
        {CONTEXT_OF_NUMBERS, CONTEXT_OF_NUMBERS, CONTEXT_OF_TEXTS},
        [CONTEXT_HAS_UUID] = {CONTEXT_OF_UUID, CONTEXT_OF_UUID_AND_NUMBERS,
                              CONTEXT_OF_UUID_AND_TEXTS},
        [CONTEXT_HAS_ELF] = {CONTEXT_OF_ELF, CONTEXT_OF_ELF_AND_NUMBERS, CONTEXT_OF_ELF_AND_TEXTS},
    };
    const struct event *event = &step->event;
    size_t source =
        event->mode & CONTEXT_HAS_UUID ? CONTEXT_HAS_UUID : event->mode & CONTEXT_HAS_ELF;
    size_t config = event->mode & CONTEXT_HAS_TEXTS ? 2 : event->mode & CONTEXT_HAS_NUMBERS ? 1 : 0;
    if (!is_recorded(event->other, error) ||
        (source == CONTEXT_HAS_ELF && !is_recorded(event->value, error)))
        return false;

    struct cursor tail = step->tail;
    const uint8_t *uuid = take_uuid(player, &tail);
    word arguments[CALL_WORDS] = {new_handle(player, step), handle_of(player, event->other)};
    size_t count = 2;
    if (source)
        arguments[count++] =
            source == CONTEXT_HAS_UUID ? (word)uuid : handle_of(player, event->value);
    if (config || !source)
        arguments[count++] = read_config(tail, config == 2);
    arguments[count] = event->size;
    return xrt_call(constructors[source][config], arguments, NULL, error);
}

bool add_config(struct player *player, const struct step *step, struct error *error)
{
    return xrt_call(
        CONTEXT_ADD_CONFIG,
        WORDS(handle_of(player, step->event.object), handle_of(player, step->event.other)), NULL,
        error);
}

bool update_qos(struct player *player, const struct step *step, struct error *error)
{
    return xrt_call(CONTEXT_UPDATE_QOS,
                    WORDS(handle_of(player, step->event.object), read_config(step->tail, false)),
                    NULL, error);
}

bool make_kernel(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    if (!is_recorded(event->other, error))
        return false;
    struct cursor tail = step->tail;
    word kernel = new_handle(player, step), owner = handle_of(player, event->other);
    word name = edge_string(step->object->kernel->name);
    if (step->other->kind == EVENT_DEVICE)
        return xrt_call(KERNEL_OF_DEVICE,
                        WORDS(kernel, owner, (word)take_uuid(player, &tail), name, event->size),
                        NULL, error);
    if (event->mode == KERNEL_WITH_MODULE)
        return is_recorded(event->value, error) &&
               xrt_call(KERNEL_OF_MODULE,
                        WORDS(kernel, owner, handle_of(player, event->value), name), NULL, error);
    return xrt_call(event->mode == KERNEL_IN_ELF ? KERNEL_OF_ELF : KERNEL_OF_XCLBIN,
                    WORDS(kernel, owner, name), NULL, error);
}

bool make_user_memory(struct player *player, const struct step *step, struct error *error)
{
    struct replica *replica = add_replica(player, step);
    void *memory = mmap(NULL, max_u64(step->event.size, 1), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return fail_errno(error, "cannot map %s", size_text(step->event.size).text);
    replica->host = memory;
    replica->user_size = step->event.size;
    return true;
}

/* Over `host`, unless that is NULL. An imported buffer's owner is gone, so an ordinary one takes
 * its place. */
static bool allocate(struct player *player, const struct allocation *recorded, uint8_t *host,
                     uint64_t size, word buffer, struct error *error)
{
    const struct object *owner = model_object(&player->walk.model, recorded->owner);
    if (!owner || (owner->kind != EVENT_DEVICE && owner->kind != EVENT_CONTEXT))
        return is_recorded(0, error);
    bool is_imported = recorded->form == BUFFER_IMPORTED,
         is_extended = recorded->form == BUFFER_EXTENDED;
    word handle = handle_of(player, owner->id), group = is_imported ? 0 : recorded->group;
    word flags = is_imported ? HOST_ONLY_FLAG : recorded->flags;
    enum xrt_call constructor;
    if (is_extended && owner->kind == EVENT_CONTEXT)
        constructor = flags ? EXT_BO_OF_CONTEXT_WITH_ACCESS : EXT_BO_OF_CONTEXT;
    else if (is_extended)
        constructor = flags ? EXT_BO_WITH_ACCESS : EXT_BO_OF_DEVICE;
    else if (owner->kind == EVENT_CONTEXT)
        constructor = BO_OF_CONTEXT;
    else
        constructor = xrt_has(BO_OF_DEVICE) ? BO_OF_DEVICE : BO_OF_LEGACY_HANDLE;
    if (host && constructor >= EXT_BO_OF_CONTEXT)
        return fail(error, "it cannot lie over that memory");
    if (constructor == BO_OF_LEGACY_HANDLE &&
        !xrt_call(DEVICE_LEGACY_HANDLE, WORDS(handle), &handle, error))
        return false;
    return host ? xrt_call(constructor + 1, WORDS(buffer, handle, (word)host, size, flags, group),
                           NULL, error)
                : xrt_call(constructor, WORDS(buffer, handle, size, flags, group), NULL, error);
}

bool make_buffer_like(struct player *player, const struct object *recorded, uint64_t size,
                      struct handle *buffer, struct error *error)
{
    return allocate(player, &recorded->allocation, NULL, size, (word)buffer, error);
}

static bool construct_buffer(struct player *player, const struct step *step, word buffer,
                             struct error *error)
{
    const struct event *event = &step->event;
    const struct object *owner = model_object(&player->walk.model, event->value);
    if ((event->mode & BUFFER_FORM_MASK) == BUFFER_SUB)
        return is_recorded(step->other && step->other->kind == EVENT_BUFFER, error) &&
               xrt_call(BO_WITHIN,
                        WORDS(buffer, handle_of(player, event->other), event->size, event->offset),
                        NULL, error);
    if ((event->mode & BUFFER_FORM_MASK) == BUFFER_SCRATCHPAD)
        return is_recorded(owner && owner->kind == EVENT_RUN, error) &&
               xrt_call(RUN_SCRATCHPAD, WORDS(buffer, handle_of(player, event->value)), NULL,
                        error);
    uint8_t *host = step->other ? replica_of(player, memory_of(step))->host : NULL;
    if (step->other && !host)
        return fail(error, "it cannot lie over that memory");
    return allocate(player, &step->object->allocation,
                    host ? host + step->object->range.start : NULL, event->size, buffer, error);
}

/* The recording's writes are trusted to fit only as far as the size that it states. */
static bool map_buffer(struct replica *replica, uint64_t recorded_size, struct error *error)
{
    word host, size;
    if (!xrt_call(BO_MAP, WORDS((word)&replica->handle), &host, error) ||
        !xrt_call(BO_SIZE, WORDS((word)&replica->handle), &size, error))
        return false;
    replica->host = (uint8_t *)host;
    return size >= recorded_size ||
           fail(error, "it has %s here, and had %s", count_text(size, "byte").text,
                count_text(recorded_size, "byte").text);
}

bool make_buffer(struct player *player, const struct step *step, struct error *error)
{
    struct replica *replica = add_replica(player, step);
    return construct_buffer(player, step, (word)&replica->handle, error) &&
           (step->other || (step->event.mode & BUFFER_IS_UNMAPPED) ||
            map_buffer(replica, step->event.size, error));
}

bool make_run(struct player *player, const struct step *step, struct error *error)
{
    return is_recorded(step->event.other, error) &&
           xrt_call(RUN_NEW, WORDS(new_handle(player, step), handle_of(player, step->event.other)),
                    NULL, error);
}

bool make_runlist(struct player *player, const struct step *step, struct error *error)
{
    struct replica *list = add_replica(player, step);
    list->is_list = true;
    return is_recorded(step->event.other, error) &&
           xrt_call(RUNLIST_NEW, WORDS((word)&list->handle, handle_of(player, step->event.other)),
                    NULL, error);
}

void replica_release(struct player *player, struct replica *replica)
{
    edge_release(replica->handle);
    edge_release(replica->replacement);
    /* The addresses stay taken: XRT may keep a buffer over them for a run that dies later. */
    if (replica->user_size)
        madvise(replica->host, replica->user_size, MADV_DONTNEED);
    idmap_remove(&player->replicas, replica->id);
    bytes_free(&replica->image);
    free(replica);
}

bool destroy_object(struct player *player, const struct step *step, struct error *error)
{
    struct replica *replica = replica_of(player, step->event.object);
    (void)error;
    replica_wait(player, replica);
    replica_release(player, replica);
    return true;
}
