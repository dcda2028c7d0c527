/* Makes, sets up and destroys XRT's objects, each through the constructor that was recorded. */
#include "replay/player/actions.h"

#include "base/alloc.h"

#include <stdlib.h>
#include <sys/mman.h>

struct twin *add_twin(struct player *player, const struct step *step)
{
    struct twin *twin = xcalloc(1, sizeof *twin);
    twin->id = step->event.object;
    require_memory(idmap_put(&player->twins, twin->id, twin));
    return twin;
}

/* The place for the object that the step makes. */
static word new_handle(struct player *player, const struct step *step)
{
    return (word)&add_twin(player, step)->handle;
}

static bool is_recorded(uint64_t id, struct error *error)
{
    return id || fail(error, "it needs an object whose making was not recorded");
}

bool make_device(struct player *player, const struct step *step, struct error *error)
{
    const struct directions *directions = &player->board->directions;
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
    struct twin *twin = add_twin(player, step);
    void *memory = mmap(NULL, max_u64(step->event.size, 1), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return fail_errno(error, "cannot map %s", size_text(step->event.size).text);
    twin->host = memory;
    twin->user_size = step->event.size;
    return true;
}

struct allocation {
    enum xrt_call constructor;
    word owner, host, flags, group;
};

/* An imported buffer's owner is gone, so an ordinary one takes its place. */
static bool plan_allocation(struct player *player, const struct step *step,
                            struct allocation *allocation, struct error *error)
{
    const struct object *owner = model_object(&player->walk.model, step->event.value);
    if (!owner || owner->kind == EVENT_RUN)
        return is_recorded(0, error);
    enum buffer_mode form = step->event.mode & BUFFER_FORM_MASK;
    struct cursor tail = step->tail;
    allocation->owner = handle_of(player, owner->id);
    allocation->flags = form == BUFFER_IMPORTED ? HOST_ONLY_FLAG : cursor_uint(&tail, 8);
    allocation->group = form == BUFFER_IMPORTED ? 0 : cursor_uint(&tail, 4);
    if (step->other) {
        uint8_t *host = twin_of(player, memory_of(step))->host;
        allocation->host = (word)host + step->object->range.start;
        if (!host || (form == BUFFER_EXTENDED && owner->kind == EVENT_CONTEXT))
            return fail(error, "it cannot lie over that memory");
    }
    if (form == BUFFER_EXTENDED && owner->kind == EVENT_CONTEXT)
        allocation->constructor =
            allocation->flags ? EXT_BO_OF_CONTEXT_WITH_ACCESS : EXT_BO_OF_CONTEXT;
    else if (form == BUFFER_EXTENDED)
        allocation->constructor = allocation->flags ? EXT_BO_WITH_ACCESS : EXT_BO_OF_DEVICE;
    else if (owner->kind == EVENT_CONTEXT)
        allocation->constructor = BO_OF_CONTEXT;
    else
        allocation->constructor = xrt_has(BO_OF_DEVICE) ? BO_OF_DEVICE : BO_OF_LEGACY_HANDLE;
    return allocation->constructor != BO_OF_LEGACY_HANDLE ||
           xrt_call(DEVICE_LEGACY_HANDLE, WORDS(allocation->owner), &allocation->owner, error);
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
    struct allocation plan = {0};
    if (!plan_allocation(player, step, &plan, error))
        return false;
    if (plan.host)
        return xrt_call(plan.constructor + 1,
                        WORDS(buffer, plan.owner, plan.host, event->size, plan.flags, plan.group),
                        NULL, error);
    return xrt_call(plan.constructor,
                    WORDS(buffer, plan.owner, event->size, plan.flags, plan.group), NULL, error);
}

/* The recording's writes are trusted to fit only as far as the size that it states. */
static bool map_buffer(struct twin *twin, uint64_t recorded_size, struct error *error)
{
    word host, size;
    if (!xrt_call(BO_MAP, WORDS((word)&twin->handle), &host, error) ||
        !xrt_call(BO_SIZE, WORDS((word)&twin->handle), &size, error))
        return false;
    twin->host = (uint8_t *)host;
    return size >= recorded_size ||
           fail(error, "it has %s here, and had %s", count_text(size, "byte").text,
                count_text(recorded_size, "byte").text);
}

bool make_buffer(struct player *player, const struct step *step, struct error *error)
{
    struct twin *twin = add_twin(player, step);
    return construct_buffer(player, step, (word)&twin->handle, error) &&
           (step->other || (step->event.mode & BUFFER_IS_UNMAPPED) ||
            map_buffer(twin, step->event.size, error));
}

bool make_run(struct player *player, const struct step *step, struct error *error)
{
    return is_recorded(step->event.other, error) &&
           xrt_call(RUN_NEW, WORDS(new_handle(player, step), handle_of(player, step->event.other)),
                    NULL, error);
}

bool make_runlist(struct player *player, const struct step *step, struct error *error)
{
    struct twin *list = add_twin(player, step);
    list->is_list = true;
    return is_recorded(step->event.other, error) &&
           xrt_call(RUNLIST_NEW, WORDS((word)&list->handle, handle_of(player, step->event.other)),
                    NULL, error);
}

static bool pass_bytes(struct player *player, const struct event *event, const void *bytes,
                       size_t size, struct error *error)
{
    /* XRT reads a scalar in whole, aligned words. */
    uint64_t *words = xcalloc(size / sizeof *words + 1, sizeof *words);
    if (size)
        memcpy(words, bytes, size);
    bool ok = xrt_call(event->mode & ARGUMENT_IS_UPDATE ? RUN_UPDATE_SCALAR : RUN_SET_SCALAR,
                       WORDS(handle_of(player, event->object), event->value, (word)words, size),
                       NULL, error);
    free(words);
    return ok;
}

bool set_scalar(struct player *player, const struct step *step, struct error *error)
{
    return pass_bytes(player, &step->event, step->tail.at, step->tail.left, error);
}

bool set_buffer(struct player *player, const struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    word buffer = handle_of(player, event->other), address;
    if (!(event->mode & ARGUMENT_IS_ADDRESS))
        return xrt_call(event->mode & ARGUMENT_IS_UPDATE ? RUN_UPDATE_BUFFER : RUN_SET_BUFFER,
                        WORDS(handle_of(player, event->object), event->value, buffer), NULL, error);
    return xrt_call(BO_ADDRESS, WORDS(buffer), &address, error) &&
           pass_bytes(player, event, &(uint64_t){address + event->offset}, sizeof(uint64_t), error);
}

void twin_release(struct player *player, struct twin *twin)
{
    edge_release(twin->handle);
    /* The addresses stay taken: XRT may keep a buffer over them for a run that dies later. */
    if (twin->user_size)
        madvise(twin->host, twin->user_size, MADV_DONTNEED);
    idmap_remove(&player->twins, twin->id);
    bytes_free(&twin->image);
    free(twin);
}

bool destroy_object(struct player *player, const struct step *step, struct error *error)
{
    struct twin *twin = twin_of(player, step->event.object);
    (void)error;
    twin_settle(player, twin);
    twin_release(player, twin);
    return true;
}
