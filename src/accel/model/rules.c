#include "accel/model/rules.h"

#include "store/read/blob_reader.h"

#include <inttypes.h>

#define MOST_FRAMES (1ULL << 48)
#define MAX_BUFFER_SIZE (1ULL << 48)

/* Sets of kinds of object. */
enum {
    UNKNOWN = 1 << 0, /* id 0: the probe did not see it made */
    DEVICE = 1 << EVENT_DEVICE,
    ELF = 1 << EVENT_ELF,
    MODULE = 1 << EVENT_MODULE,
    CONTEXT = 1 << EVENT_CONTEXT,
    KERNEL = 1 << EVENT_KERNEL,
    USER_MEMORY = 1 << EVENT_USER_MEMORY,
    BUFFER = 1 << EVENT_BUFFER,
    RUN = 1 << EVENT_RUN,
    RUNLIST = 1 << EVENT_RUNLIST,
    ANY = (RUNLIST << 1) - 2,
};

enum {
    HAS_RANGE = 1 << 0,
    HAS_BLOB = 1 << 1,
    HAS_ARGUMENT = 1 << 2,
};

/* What each field may name; 0 where it names nothing that exists already. */
static const struct rule {
    const char *name;
    unsigned object, other, value, traits;
} rules[EVENT_KIND_COUNT] = {
    // clang-format off
    [EVENT_DEVICE]      = {"device",       0,                    0,                              0, 0},
    [EVENT_ELF]         = {"ELF",          0,                    0,                              0, HAS_BLOB},
    [EVENT_MODULE]      = {"module",       0,                    ELF | UNKNOWN,                  0, 0},
    [EVENT_CONTEXT]     = {"context",      0,                    DEVICE | UNKNOWN,               ELF | UNKNOWN, 0},
    [EVENT_KERNEL]      = {"kernel",       0,                    DEVICE | CONTEXT | UNKNOWN,     MODULE | UNKNOWN, 0},
    [EVENT_USER_MEMORY] = {"user memory",  0,                    0,                              0, 0},
    [EVENT_BUFFER]      = {"buffer",       0,                    BUFFER | USER_MEMORY | UNKNOWN, DEVICE | CONTEXT | RUN | UNKNOWN, 0},
    [EVENT_RUN]         = {"run",          0,                    KERNEL | UNKNOWN,               0, 0},
    [EVENT_RUNLIST]     = {"runlist",      0,                    CONTEXT | UNKNOWN,              0, 0},
    [EVENT_DESTROY]     = {"destruction",  ANY,                  0,                              0, 0},
    [EVENT_XCLBIN]      = {"xclbin",       DEVICE,               0,                              0, HAS_BLOB},
    [EVENT_ADD_CONFIG]  = {"add_config",   CONTEXT,              ELF,                            0, 0},
    [EVENT_UPDATE_QOS]  = {"update_qos",   CONTEXT,              0,                              0, 0},
    [EVENT_SET_SCALAR]  = {"scalar",       RUN,                  0,                              0, HAS_ARGUMENT},
    [EVENT_SET_BUFFER]  = {"binding",      RUN,                  BUFFER,                         0, HAS_ARGUMENT},
    [EVENT_LIST_ADD]    = {"runlist add",  RUNLIST,              RUN,                            0, 0},
    [EVENT_LIST_RESET]  = {"reset",        RUNLIST,              0,                              0, 0},
    [EVENT_WRITE]       = {"write",        BUFFER | USER_MEMORY, 0,                              0, HAS_RANGE | HAS_BLOB},
    [EVENT_SYNC]        = {"sync",         BUFFER,               0,                              0, HAS_RANGE},
    [EVENT_READBACK]    = {"readback",     BUFFER,               0,                              0, HAS_RANGE | HAS_BLOB},
    [EVENT_COPY]        = {"copy",         BUFFER,               BUFFER,                         0, HAS_RANGE},
    [EVENT_UNOBSERVED]  = {"gap",          BUFFER,               0,                              0, HAS_RANGE},
    [EVENT_ADDRESS]     = {"address",      BUFFER,               BUFFER | UNKNOWN,               0, 0},
    [EVENT_START]       = {"start",        RUN | RUNLIST,        0,                              0, 0},
    [EVENT_WAIT]        = {"wait",         RUN | RUNLIST,        0,                              0, 0},
    [EVENT_FAILURE]     = {"failure",      RUN | RUNLIST | UNKNOWN, 0,                           0, 0},
    [EVENT_THREAD_END]  = {"thread's end", 0,                    0,                              0, 0},
    [EVENT_SKIP]        = {"skip",         0,                    0,                              0, 0},
    // clang-format on
};

bool has_blob(const struct event *event)
{
    unsigned traits = rules[event->kind].traits;
    return (traits & HAS_BLOB) && !((traits & HAS_RANGE) && (event->mode & DATA_IS_OMITTED));
}

static bool resolve(const struct model *model, uint64_t id, unsigned kinds, struct object **object,
                    struct error *error)
{
    *object = kinds ? model_object(model, id) : NULL;
    if (!kinds || (*object ? kinds >> (*object)->kind & 1 : id == 0 && (kinds & UNKNOWN)))
        return true;
    if (*object)
        return fail(error, "object %" PRIu64 " is a %s", id, rules[(*object)->kind].name);
    return fail(error, "object %" PRIu64 " does not exist at that point", id);
}

static bool lies_in(const struct object *buffer, uint64_t offset, uint64_t size)
{
    invariant(buffer);
    return fits_within(offset, size, buffer->memory->range.end - buffer->range.start);
}

static bool check_range(struct step *step, struct error *error)
{
    const struct event *event = &step->event;
    if (!lies_in(step->object, event->offset, event->size) ||
        (event->kind == EVENT_COPY && !lies_in(step->other, event->value, event->size)))
        return fail(error, "it reaches outside its buffer");
    step->range = range_at(step->object->range.start + event->offset, event->size);
    return true;
}

static bool check_particulars(const struct model *model, const struct step *step,
                              struct error *error)
{
    const struct event *event = &step->event;
    switch (event->kind) {
    case EVENT_BUFFER:
    case EVENT_USER_MEMORY:
        return (step->other ? lies_in(step->other, event->offset, event->size)
                            : event->size <= MAX_BUFFER_SIZE) ||
               fail(error, "its size is impossible");
    case EVENT_DESTROY:
        invariant(step->object);
        return step->object->view_count == 0 || fail(error, "other buffers still use its memory");
    case EVENT_SET_BUFFER:
        invariant(step->other);
        return event->offset <= range_size(step->other->range) ||
               fail(error, "its address is outside its buffer");
    case EVENT_READBACK:
        return !is_digest(event) ||
               ((event->mode & DATA_IS_OMITTED) && step->tail.left >= sizeof(uint64_t) &&
                event->size - 1 < BLOCK_SIZE) ||
               fail(error, "its digest is malformed");
    case EVENT_ADDRESS:
        return !step->other || lies_in(step->other, event->offset, POINTER_SIZE) ||
               fail(error, "it is stored outside its buffer");
    case EVENT_START:
        return event->value == model->frame_count ||
               (model->has_lost_events && event->value > model->frame_count &&
                event->value < MOST_FRAMES) ||
               fail(error, "it is frame %" PRIu64 " where %" PRIu64 " is due", event->value,
                    model->frame_count);
    case EVENT_SKIP:
        return (event->value >= model->frame_count && event->value < MOST_FRAMES) ||
               fail(error, "it goes back, or too far");
    case EVENT_WAIT:
        return (event->mode < WAIT_MODE_COUNT && (!event->value || state_is_final(event->value))) ||
               fail(error, "its kind or result is unknown");
    default:
        return true;
    }
}

static bool check(const struct model *model, const struct rule *rule, struct step *step,
                  struct error *error)
{
    const struct event *event = &step->event;
    struct object *third;
    if (makes_object(event) && (event->object == 0 || model_object(model, event->object)))
        return fail(error, "object %" PRIu64 " exists already", event->object);
    if (!resolve(model, event->object, rule->object, &step->object, error) ||
        !resolve(model, event->other, rule->other, &step->other, error) ||
        !resolve(model, event->value, rule->value, &third, error))
        return false;
    if ((rule->traits & HAS_RANGE) && !check_range(step, error))
        return false;
    if (has_blob(event) && !blob_is_well_formed((struct blob){step->tail, event->size}))
        return fail(error, "the reference to its data is malformed");
    if ((rule->traits & HAS_ARGUMENT) && event->value >= MAX_ARGUMENTS)
        return fail(error, "its argument is past the limit of %d", MAX_ARGUMENTS);
    return check_particulars(model, step, error);
}

bool rules_check(const struct model *model, struct step *step, struct error *error)
{
    uint64_t kind = step->event.kind;
    if (kind == 0 || kind >= EVENT_KIND_COUNT)
        return fail(error, "its kind, %" PRIu64 ", is unknown to this weft", kind);
    return check(model, &rules[kind], step, error) || fail_in(error, "%s", rules[kind].name);
}
